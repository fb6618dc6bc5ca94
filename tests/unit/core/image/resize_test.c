#include "image/resize.h"
#include "support/testing.h"

enum { MOST_SIDE = 70, MOST_BYTES = MOST_SIDE * MOST_SIDE * 4 };

typedef struct resizing {
    size_t width, height;
    exd_box box;
    exd_pixel_layout layout;
    uint8_t pixels[MOST_BYTES];
} resizing;

static exd_interval random_interval(uint64_t *seed, size_t size) {
    const double length = (double)size * (double)(1 + test_random_below(seed, 100)) / 100;
    const double start = ((double)size - length) * (double)test_random_below(seed, 5) / 4;
    return (exd_interval){.start = start, .length = length};
}

static void choose(resizing *job, uint64_t *seed) {
    static const size_t channels[] = {1, 3, 4};
    job->width = 1 + test_random_below(seed, MOST_SIDE);
    job->height = 1 + test_random_below(seed, MOST_SIDE);
    job->box.x = random_interval(seed, job->width);
    job->box.y = random_interval(seed, job->height);
    job->box.is_flipped = test_random_below(seed, 2);
    job->layout.width = 1 + test_random_below(seed, 1 + test_random_below(seed, MOST_SIDE));
    job->layout.height = 1 + test_random_below(seed, 1 + test_random_below(seed, MOST_SIDE));
    job->layout.channels = channels[test_random_below(seed, EXD_COUNT_OF(channels))];
}

/* Each row ends at a guard page, after the slack that the resizer asks for. */
static void resize(const resizing *job, exd_cpu cpu, uint8_t *out) {
    exd_arena arena = {0};
    exd_resizer resizer = {.layout = job->layout, .kernels = exd_filter_kernels_for(cpu)};
    resizer.out = memset(out, 0xee, MOST_BYTES);
    assert_true(exd_resizer_start(&resizer, &job->box, job->width, job->height, &arena));
    assert_true(resizer.x.end <= job->width && resizer.y.end <= job->height);
    const size_t channels = job->layout.channels;
    const size_t size = (resizer.x.end - resizer.x.begin) * channels;
    for (size_t y = resizer.y.begin; y < resizer.y.end; y++) {
        uint8_t row[MOST_BYTES] = {0};
        memcpy(row, job->pixels + (y * job->width + resizer.x.begin) * channels, size);
        const exd_span guarded =
            test_before_guard_page(row, size + exd_resizer_row_slack(&resizer));
        exd_resizer_add_row(&resizer, (void *)guarded.data);
    }
    exd_arena_clear(&arena);
}

static void every_tier_equals_the_portable_kernels(void **state) {
    static resizing job;
    static uint8_t expected[MOST_BYTES], found[MOST_BYTES];
    uint64_t seed = 1;
    for (size_t i = 0; i < MOST_BYTES; i++) job.pixels[i] = (uint8_t)test_random(&seed);
    for (int round = 0; round < 1000; round++) {
        choose(&job, &seed);
        resize(&job, EXD_CPU_PORTABLE, expected);
        resize(&job, exd_cpu_best(), found);
        assert_true(memcmp(found, expected, MOST_BYTES) == 0);
    }
}

static void white_stays_white_and_fills_exactly_the_output(void **state) {
    static resizing job;
    static uint8_t found[MOST_BYTES];
    uint64_t seed = 2;
    memset(job.pixels, UINT8_MAX, MOST_BYTES);
    for (int round = 0; round < 1000; round++) {
        choose(&job, &seed);
        resize(&job, exd_cpu_best(), found);
        const size_t size = job.layout.height * exd_pixel_row_size(&job.layout);
        assert_true(memcmp(found, job.pixels, size) == 0);
        assert_true(size == MOST_BYTES || found[size] == 0xee);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tier_equals_the_portable_kernels),
        cmocka_unit_test(white_stays_white_and_fills_exactly_the_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
