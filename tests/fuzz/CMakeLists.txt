# Each NAME_fuzzer.c is a libFuzzer program of that name.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.c)
foreach(source IN LISTS fuzzers)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE exampled_core)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()

target_sources(inspect_fuzzer PRIVATE ../unit/support/fast_wire.c ../../ui/record.c)
target_include_directories(inspect_fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
target_sources(record_fuzzer PRIVATE ../unit/support/outcome.c)
target_sources(json_row_fuzzer PRIVATE ../unit/support/outcome.c)

foreach(name json_request_fuzzer proto_request_fuzzer riegeli_fuzzer tfrecord_fuzzer)
    target_sources(${name} PRIVATE ../unit/support/readings.c)
endforeach()
