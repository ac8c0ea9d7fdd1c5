# The static programs that run inside a sandbox. They are embedded in the sandbox library, so that
# Paddock is one file.
find_library(JANSSON_ARCHIVE libjansson.a REQUIRED)

function(add_guest name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY guest)
  target_link_options(${name} PRIVATE -static -s LINKER:--gc-sections)
  add_dependencies(sandbox ${name})
  set_property(SOURCE src/sandbox/embedded.c APPEND PROPERTY
    OBJECT_DEPENDS ${CMAKE_BINARY_DIR}/guest/${name})
endfunction()

add_guest(paddock-init src/guest/channel.c src/guest/confine.c src/guest/init.c src/guest/network.c
  src/guest/setup.c src/guest/taps.c src/guest/usage.c src/guest/watch.c)
add_guest(paddock-mcp src/guest/mcp.c)
target_link_libraries(paddock-mcp PRIVATE ${JANSSON_ARCHIVE})

target_sources(sandbox PRIVATE src/guest/channel.c)
set_property(SOURCE src/sandbox/embedded.c APPEND PROPERTY
  COMPILE_DEFINITIONS GUEST_FOLDER="${CMAKE_BINARY_DIR}/guest")
