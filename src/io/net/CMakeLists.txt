# libcurl is loaded when something is fetched, so only its headers are needed here.
pkg_check_modules(CURL REQUIRED libcurl>=7.62)
target_include_directories(paceline_objects SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
target_sources(paceline_objects PRIVATE download.c http.c user.c)
