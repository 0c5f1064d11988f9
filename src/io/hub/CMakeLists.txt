# libcurl is loaded when a model is fetched, so only its headers are needed here.
pkg_check_modules(CURL REQUIRED libcurl>=7.62)
target_include_directories(paceline_objects SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
target_sources(paceline_objects PRIVATE cache.c download.c http.c hub.c remote.c settings.c user.c)
