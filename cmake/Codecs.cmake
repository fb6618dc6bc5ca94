# Makes the target exampled_codecs, for the libraries that only some files need.
#
# Loading them all, with the libstdc++ that Snappy and HighwayHash bring, takes a third of the time
# of a short command. A target with the property STATIC_CODECS therefore takes them from their
# archives, on a system that has those. The archives cannot go into a shared library.
set(modules libzstd>=1.4 libbrotlidec snappy)
set(dependencies brotlicommon stdc++)
if(EXAMPLED_IMAGES)
    list(APPEND modules libjpeg>=2.1 libpng>=1.6)
    list(APPEND dependencies z)
endif()
pkg_check_modules(CODECS REQUIRED ${modules})
find_library(HIGHWAYHASH highwayhash REQUIRED) # It has no pkg-config file.
set(shared ${CODECS_LINK_LIBRARIES} ${HIGHWAYHASH})

# Only an archive that lies beside the shared library is known to match the headers.
list(TRANSFORM shared REPLACE "\\.so$" .a OUTPUT_VARIABLE static)
foreach(name IN LISTS dependencies)
    find_library(ARCHIVE_${name} lib${name}.a
                 HINTS ${CODECS_LIBRARY_DIRS} ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
    list(APPEND static ${ARCHIVE_${name}})
endforeach()
foreach(archive IN LISTS static)
    if(NOT EXISTS ${archive})
        set(static ${shared})
    endif()
endforeach()

add_library(exampled_codecs INTERFACE)
target_include_directories(exampled_codecs SYSTEM INTERFACE ${CODECS_INCLUDE_DIRS})
target_link_libraries(exampled_codecs INTERFACE
    "$<IF:$<BOOL:$<TARGET_PROPERTY:STATIC_CODECS>>,${static};-static-libgcc;m,${shared}>")
