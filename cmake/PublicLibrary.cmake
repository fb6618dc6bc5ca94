# The number in the sonames. It changes only if the ABI breaks, whatever the release's version is.
set(abi_version 1)

# add_public_library(NAME FROM ARCHIVE HEADERS HEADER...) makes libNAME, the target NAME_library
# and its alias exampled::NAME. The linker takes from the archive what the headers' functions need.
function(add_public_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" FROM HEADERS)
    set(target ${name}_library)
    add_library(${target} SHARED ${arg_HEADERS})
    add_library(exampled::${name} ALIAS ${target})
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME ${name} EXPORT_NAME ${name} LINKER_LANGUAGE C
        VERSION ${abi_version}.${PROJECT_VERSION} SOVERSION ${abi_version}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    target_link_libraries(${target} PRIVATE ${arg_FROM})

    foreach(header IN LISTS arg_HEADERS)
        cmake_path(ABSOLUTE_PATH header NORMALIZE)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
        file(READ ${header} text)
        string(REGEX MATCHALL "exd_[a-z0-9_]+\\(" functions "${text}")
        list(TRANSFORM functions REPLACE "(.+)\\(" "LINKER:--require-defined=\\1")
        target_link_options(${target} PRIVATE ${functions})
        cmake_path(GET header PARENT_PATH folder)
        cmake_path(GET folder PARENT_PATH folder)
        target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${folder}>)
    endforeach()
endfunction()
