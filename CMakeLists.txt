cmake_minimum_required(VERSION 3.25)
project(paddock VERSION 0.1.0 LANGUAGES C)

option(PADDOCK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PADDOCK_TESTS "Build the unit tests, and treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  glib-2.0>=2.74 jansson>=2.14 yaml-0.1 sqlite3>=3.40 libpcre2-8 libseccomp libevent_core openssl>=3)
find_library(CSV_LIBRARY csv REQUIRED)

include_directories(src)
add_compile_definitions(_GNU_SOURCE PADDOCK_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
  -Wvla -fstack-protector-strong $<$<BOOL:${PADDOCK_TESTS}>:-Werror>)

# What all of Paddock is built with, except the static programs that run inside a sandbox.
add_library(host INTERFACE)
target_link_libraries(host INTERFACE PkgConfig::LIBRARIES ${CSV_LIBRARY} m)
target_link_options(host INTERFACE LINKER:--as-needed,-z,relro,-z,now)
if(PADDOCK_SANITIZE)
  target_compile_options(host INTERFACE
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(host INTERFACE -fsanitize=address,undefined)
endif()

# add_folder(NAME [FOLDER...]) makes src/NAME a library that uses those other folders.
function(add_folder name)
  file(GLOB sources CONFIGURE_DEPENDS src/${name}/*.c)
  file(GLOB headers src/${name}/*.h)
  add_library(${name} STATIC ${sources} ${headers})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY lib)
  target_link_libraries(${name} PUBLIC ${ARGN} host)
endfunction()

add_folder(base)
add_folder(wire base)
add_folder(net wire)
add_folder(match base)
add_folder(state base)
add_folder(scenario match state)
add_folder(trace base)
add_folder(sandbox base)
include(cmake/guest.cmake)

if(PADDOCK_TESTS)
  enable_testing()
  pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
  # tests/unit/FOLDER/NAME.c tests src/FOLDER, as the target test_FOLDER_NAME.
  file(GLOB unit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/tests/unit tests/unit/*/*.c)
  foreach(source ${unit_tests})
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(stem ${source} NAME_WE)
    set(test test_${folder}_${stem})
    add_executable(${test} tests/unit/${source})
    set_target_properties(${test} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
    target_include_directories(${test} PRIVATE tests/unit)
    target_link_libraries(${test} PRIVATE ${folder} PkgConfig::CMOCKA)
    add_test(NAME ${test} COMMAND ${test} WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
  endforeach()
endif()
