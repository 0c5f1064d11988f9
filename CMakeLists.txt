cmake_minimum_required(VERSION 3.21)
project(paceline VERSION 0.1.0 LANGUAGES C)

option(PACELINE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PACELINE_TESTS "Build the tests (needs cmocka)" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Contraction is off so that a result never depends on which products the compiler chose to fuse.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes
                    -Wmissing-prototypes -Wno-missing-field-initializers -Wvla -ffp-contract=off -fno-math-errno)
add_compile_definitions(_GNU_SOURCE)
if(PACELINE_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(DEPENDENCIES REQUIRED IMPORTED_TARGET
                  jansson libarchive libcrypto libutf8proc hwloc libpcre2-8)

add_subdirectory(src)
if(PACELINE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
add_subdirectory(bench)
add_subdirectory(examples)
