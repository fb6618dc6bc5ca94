/* Times exd_plan_compile() and exd_plan_free() on one spec. */
#include <err.h>
#include <stdlib.h>

#include "base/clock.h"
#include "harness.h"

static int64_t time_round(exd_span spec) {
    exd_plan *plan;
    int64_t start = exd_now();
    bench_check(exd_plan_compile(spec, &plan));
    exd_plan_free(plan);
    return exd_now() - start;
}

int main(int argc, char **argv) {
    if (argc != 3) errx(2, "usage: time_compile SPEC.json ROUNDS");
    exd_span spec = bench_map_file(argv[1]);
    size_t rounds = bench_parse_count(argv[2]);
    int64_t *durations = bench_allocate(rounds, sizeof *durations);

    time_round(spec); /* Warms up. */
    int64_t start = exd_now();
    for (size_t i = 0; i < rounds; i++) durations[i] = time_round(spec);
    bench_report(durations, rounds, exd_now() - start);
    free(durations);
    return EXIT_SUCCESS;
}
