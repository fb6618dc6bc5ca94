pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
include(${PROJECT_SOURCE_DIR}/cmake/Codecs.cmake)
find_program(PROTOC_C protoc-c REQUIRED)

set(generated_dir ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated_dir})
file(GLOB protos CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/*.proto)
foreach(proto IN LISTS protos)
    get_filename_component(name ${proto} NAME_WE)
    add_custom_command(
        OUTPUT ${generated_dir}/${name}.pb-c.c ${generated_dir}/${name}.pb-c.h
        COMMAND ${PROTOC_C} -I ${PROJECT_SOURCE_DIR}/proto --c_out ${generated_dir} ${proto}
        DEPENDS ${protos} VERBATIM)
    list(APPEND generated_sources ${generated_dir}/${name}.pb-c.c)
endforeach()
set_source_files_properties(${generated_sources} PROPERTIES COMPILE_OPTIONS -w)

# Everything in core/, with its internal headers: for the program, the tests and the fuzzers.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
if(NOT EXAMPLED_IMAGES)
    list(FILTER sources EXCLUDE REGEX "/image/(jpeg|png)\\.c$")
endif()
add_library(exampled_core STATIC ${sources} ${generated_sources})
target_include_directories(exampled_core PUBLIC . include)
target_include_directories(exampled_core SYSTEM PUBLIC ${generated_dir})
target_compile_definitions(exampled_core PRIVATE EXD_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(exampled_core PUBLIC PkgConfig::JANSSON PkgConfig::ISAL PkgConfig::PROTOBUF_C
                                           exampled_codecs Threads::Threads m)
set_source_files_properties(image/image.c PROPERTIES
    COMPILE_DEFINITIONS EXD_HAS_IMAGE_LIBRARIES=$<BOOL:${EXAMPLED_IMAGES}>)

add_public_library(exampled FROM exampled_core HEADERS include/exampled/exampled.h)
