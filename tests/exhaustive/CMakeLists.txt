add_executable(float_text_check float_text_check.c)
target_link_libraries(float_text_check PRIVATE exampled_core)

# The suite takes a sample; `cmake --build build --target check_every_float` takes minutes.
add_test(NAME float_text_sample COMMAND float_text_check 4099)
add_custom_target(check_every_float COMMAND float_text_check 1 USES_TERMINAL)
