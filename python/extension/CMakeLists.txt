find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/module\\.c$")
add_library(exampled_extension STATIC ${sources})
target_compile_definitions(exampled_extension PUBLIC Py_LIMITED_API=0x030b0000 PY_SSIZE_T_CLEAN)
target_link_libraries(exampled_extension PUBLIC exampled_io Python3::Module)

# Makes the module PACKAGE._native.
function(add_native_module target package source)
    Python3_add_library(${target} MODULE ${source})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME _native SUFFIX .abi3.so
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${package})
    target_link_libraries(${target} PRIVATE exampled_extension ${ARGN})
    # It exports only its entry point, so that it cannot clash with a libexampled in the process.
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
    if(SKBUILD)
        install(TARGETS ${target} DESTINATION ${package})
    endif()
endfunction()

add_native_module(exampled_python exampled module.c)
if(EXAMPLED_PROGRAM)
    add_native_module(exampled_python_command _exampled_command ../command/module.c exampled_cli)
endif()

if(SKBUILD)
    return()
endif()

# With links to the Python sources beside them, the packages can be imported from the build folder.
set(python_source ${PROJECT_SOURCE_DIR}/python/src)
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${python_source} ${python_source}/*.py)
foreach(module IN LISTS modules)
    get_filename_component(folder ${CMAKE_CURRENT_BINARY_DIR}/${module} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${python_source}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()

# A sanitizer must be in the program from its start.
if(EXAMPLED_TESTS)
    find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Embed)
    add_executable(sanitized_python ${PROJECT_SOURCE_DIR}/tests/python/sanitized_python.c)
    target_link_libraries(sanitized_python PRIVATE Python3::Python)
    add_dependencies(sanitized_python exampled_python)
endif()
