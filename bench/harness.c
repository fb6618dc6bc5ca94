#include "harness.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

void *bench_allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) err(EXIT_FAILURE, "allocating %zu items of %zu bytes", count, size);
    return memory;
}

exd_span bench_map_file(const char *path) {
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &status) != 0) err(EXIT_FAILURE, "%s", path);
    size_t size = (size_t)status.st_size;
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    if (data == MAP_FAILED) err(EXIT_FAILURE, "mapping %s (%zu bytes)", path, size);
    close(file);
    return (exd_span){data, size};
}

size_t bench_parse_count(const char *text) {
    char *end;
    long count = strtol(text, &end, 10);
    if (*end != '\0' || count < 1 || count > INT32_MAX) {
        errx(EXIT_FAILURE, "expected a positive number, found \"%s\"", text);
    }
    return (size_t)count;
}

void bench_check(exd_error *error) {
    if (error) errx(EXIT_FAILURE, "%s", exd_error_message(error));
}

static int compare_durations(const void *a, const void *b) {
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static double seconds(int64_t nanoseconds) {
    return (double)nanoseconds / EXD_NS_PER_SECOND;
}

void bench_report(int64_t *durations, size_t rounds, int64_t elapsed) {
    qsort(durations, rounds, sizeof *durations, compare_durations);
    printf("{\"best\": %.9f, \"p50\": %.9f, \"p99\": %.9f, \"mean\": %.9f}\n",
           seconds(durations[0]), seconds(durations[rounds / 2]),
           seconds(durations[rounds * 99 / 100]), seconds(elapsed) / (double)rounds);
}
