/* What the timing programs share. Each of these functions ends the program if it fails. */
#ifndef EXD_BENCH_HARNESS_H
#define EXD_BENCH_HARNESS_H

#include <exampled/exampled.h>

/* Zeroed memory for `count` items. */
void *bench_allocate(size_t count, size_t size);

/* The whole file, mapped until the program ends. */
exd_span bench_map_file(const char *path);

/* A positive number from the command line. */
size_t bench_parse_count(const char *text);

void bench_check(exd_error *error);

/* Prints one line of JSON, with times in seconds. `durations` holds the nanoseconds of each round,
 * and is sorted in place. The mean comes from `elapsed`, so it falls when rounds overlap. */
void bench_report(int64_t *durations, size_t rounds, int64_t elapsed);

#endif
