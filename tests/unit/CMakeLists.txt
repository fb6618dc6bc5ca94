pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC exampled_io PkgConfig::CMOCKA)
# GCC notes that wide vectors are passed differently with and without the instructions.
set_source_files_properties(support/emulated.c PROPERTIES COMPILE_OPTIONS -Wno-psabi)

# Each NAME_test.c, in the folder of the source that it tests, is a program and a test of that name.
file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.c)
foreach(source IN LISTS tests)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_compile_options(${name} PRIVATE -Wno-unused-parameter) # cmocka's `state`
    target_link_libraries(${name} PRIVATE test_support)
    if(source MATCHES "/unit/server/")
        target_link_libraries(${name} PRIVATE exampled_server)
    endif()
    add_test(NAME ${name} COMMAND ${name})
endforeach()

target_link_options(allocation_failure_test PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=memalign,--wrap=free
                    LINKER:--wrap=mmap,--wrap=mremap,--wrap=munmap)
target_link_options(output_file_test PRIVATE LINKER:--wrap=access)

# Few machines have the locale installed, so it is compiled for the test.
add_test(NAME compile_locale
         COMMAND localedef -i tr_TR -f ISO-8859-9 ${CMAKE_CURRENT_BINARY_DIR}/tr_TR)
set_tests_properties(compile_locale PROPERTIES FIXTURES_SETUP locale)
set_tests_properties(locale_test PROPERTIES FIXTURES_REQUIRED locale
                     ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})

# SIMDe's lanes are signed numbers, which must wrap as the instructions' do.
set_property(SOURCE support/emulated.c APPEND PROPERTY COMPILE_OPTIONS -fwrapv)
