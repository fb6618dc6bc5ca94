file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(exampled ${sources})
target_link_libraries(exampled PRIVATE exampled_server)
set_target_properties(exampled PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
