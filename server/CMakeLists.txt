pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.75)
pkg_check_modules(GNUTLS REQUIRED IMPORTED_TARGET gnutls)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(exampled_server STATIC ${sources})
target_include_directories(exampled_server PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(exampled_server PUBLIC exampled_core PkgConfig::MICROHTTPD PkgConfig::GNUTLS)
