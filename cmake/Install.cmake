# Everything lands under the prefix and names no absolute path, so an install can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS exampled_library exampled-io_library EXPORT exampled
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY core/include/exampled io/include/exampled TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/exampled)
install(EXPORT exampled FILE exampled-config.cmake NAMESPACE exampled:: DESTINATION ${package_dir})
# Every release has had the same ABI, so this one serves a project that asks for any older one.
write_basic_package_version_file(exampled-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/exampled-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH includedir_from_libdir
     ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(name IN ITEMS exampled exampled-io)
    configure_file(cmake/exampled.pc.in ${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(EXAMPLED_PROGRAM)
    install(TARGETS exampled)
    install(FILES proto/exampled.proto DESTINATION ${CMAKE_INSTALL_DATADIR}/exampled)
    install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/exampled)
    install(FILES packaging/exampled.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
    install(FILES packaging/completion.bash RENAME exampled
            DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
    install(FILES packaging/exampled.service DESTINATION lib/systemd/system)
endif()
