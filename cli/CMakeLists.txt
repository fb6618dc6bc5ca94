# The wheel's command links the same library.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(exampled_cli STATIC ${sources})
target_link_libraries(exampled_cli PUBLIC exampled_server)

add_executable(exampled main.c)
target_link_libraries(exampled PRIVATE exampled_cli)
set_target_properties(exampled PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                          STATIC_CODECS ${EXAMPLED_STATIC_CODECS})
