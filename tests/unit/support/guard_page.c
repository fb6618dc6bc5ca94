#include <sys/mman.h>
#include <unistd.h>

#include "base/size.h"
#include "support/testing.h"

exd_span test_before_guard_page(const void *bytes, size_t size) {
    static uint8_t *mapping;
    static size_t readable;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    if (!mapping || size > readable) {
        if (mapping) munmap(mapping, readable + page);
        readable = exd_size_round_up(size + 1, page);
        mapping =
            mmap(NULL, readable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        assert_true(mapping != MAP_FAILED);
        assert_int_equal(mprotect(mapping + readable, page, PROT_NONE), 0);
    }
    uint8_t *copy = mapping + readable - size;
    if (size > 0) memmove(copy, bytes, size);
    return (exd_span){copy, size};
}
