pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd>=1.4)
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(BROTLI REQUIRED IMPORTED_TARGET libbrotlidec)
pkg_check_modules(SNAPPY REQUIRED IMPORTED_TARGET snappy)
find_library(HIGHWAYHASH highwayhash REQUIRED) # It has no pkg-config file.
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
target_link_libraries(exampled_core PUBLIC PkgConfig::JANSSON PkgConfig::ISAL PkgConfig::ZSTD
                                           PkgConfig::BROTLI PkgConfig::PROTOBUF_C
                                           Threads::Threads m)

# Snappy and HighwayHash are C++, and loading libstdc++ for them would take a quarter of the time of
# a short command. A target with the property STATIC_CXX therefore takes all three from their
# archives, on a system that has them. Those archives cannot go into a shared library.
find_library(SNAPPY_ARCHIVE libsnappy.a)
find_library(HIGHWAYHASH_ARCHIVE libhighwayhash.a)
find_library(STDCXX_ARCHIVE libstdc++.a HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
set(archives ${SNAPPY_ARCHIVE} ${HIGHWAYHASH_ARCHIVE} ${STDCXX_ARCHIVE} -static-libgcc)
set(shared PkgConfig::SNAPPY ${HIGHWAYHASH})
if(archives MATCHES NOTFOUND OR EXAMPLED_SANITIZE)
    set(archives ${shared})
endif()
target_include_directories(exampled_core SYSTEM PUBLIC ${SNAPPY_INCLUDE_DIRS})
target_link_libraries(exampled_core INTERFACE
                      "$<IF:$<BOOL:$<TARGET_PROPERTY:STATIC_CXX>>,${archives},${shared}>")

if(EXAMPLED_IMAGES)
    pkg_check_modules(JPEG REQUIRED IMPORTED_TARGET libjpeg>=2.1)
    pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng>=1.6)
    target_link_libraries(exampled_core PUBLIC PkgConfig::JPEG PkgConfig::PNG)
endif()
set_source_files_properties(image/image.c PROPERTIES
    COMPILE_DEFINITIONS EXD_HAS_IMAGE_LIBRARIES=$<BOOL:${EXAMPLED_IMAGES}>)

add_public_library(exampled FROM exampled_core HEADERS include/exampled/exampled.h)
