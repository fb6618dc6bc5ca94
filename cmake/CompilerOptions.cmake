set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wvla
                    -Wstrict-prototypes -Wmissing-prototypes -Wundef
                    -fstack-protector-strong -ffunction-sections -fdata-sections -fno-plt
                    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_link_options(LINKER:--gc-sections,--as-needed,-z,relro,-z,now)

# GCC would zero a struct of over 80 bytes by `rep stos`, which is slow to start on every processor.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    add_compile_options(-mstringop-strategy=libcall)
endif()

if(EXAMPLED_WERROR)
    add_compile_options(-Werror)
endif()
if(EXAMPLED_SANITIZE)
    add_compile_options(-fsanitize=${EXAMPLED_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${EXAMPLED_SANITIZE})
endif()
if(EXAMPLED_FUZZERS)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()
