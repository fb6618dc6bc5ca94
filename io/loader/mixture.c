#include "io/loader/mixture.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static exd_error *add_sources(exd_dataset *const *datasets, size_t count, exd_mixture *out) {
    out->sources = calloc(count, sizeof *out->sources);
    if (!out->sources) return exd_error_out_of_memory();
    for (; out->count < count; out->count++)
        out->sources[out->count] = (exd_source){.dataset = exd_dataset_retain(datasets[out->count]),
                                                .weight = EXD_TOTAL_WEIGHT};
    return NULL;
}

exd_error *exd_mixture_of_one(exd_dataset *dataset, exd_mixture *out) {
    *out = (exd_mixture){0};
    return add_sources(&dataset, 1, out);
}

void exd_mixture_clear(exd_mixture *mixture) {
    for (size_t i = 0; i < mixture->count; i++) exd_dataset_free(mixture->sources[i].dataset);
    free(mixture->sources);
    *mixture = (exd_mixture){0};
}

/* ---- A mix ---- */

static exd_error *check_arguments(const double *weights, size_t count, int64_t records) {
    if (count == 0 || count > INT32_MAX)
        return exd_error_new(EXD_INVALID_REQUEST, "a mix cannot have %zu datasets", count);
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += weights[i] >= 0 ? weights[i] : NAN;
    if (!isfinite(sum) || sum == 0) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "the weights of a mix must be finite, 0 or more, and not all 0");
    }
    if (records >= 0) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST, "a mix cannot have %" PRId64 " records", records);
}

/* `firsts` has the weight that comes before each source. */
static void halve(exd_source *sources, const uint64_t *firsts, size_t begin, size_t end) {
    if (end - begin == 1) {
        sources[begin].weight = firsts[end] - firsts[begin];
        return;
    }
    const size_t middle = begin + (end - begin) / 2;
    const uint64_t lower = firsts[middle] - firsts[begin], all = firsts[end] - firsts[begin];
    sources[middle].lower_part =
        lower < all ? (uint64_t)(((__uint128_t)lower << 64) / all) : UINT64_MAX;
    halve(sources, firsts, begin, middle);
    halve(sources, firsts, middle, end);
}

static exd_error *count_records(const exd_mixture *mixture, uint64_t *out) {
    *out = 0;
    for (size_t i = 0; i < mixture->count; i++) {
        int64_t count;
        exd_error *error = exd_dataset_count(mixture->sources[i].dataset, &count);
        if (error) return error;
        if (count == 0 && mixture->sources[i].weight > 0) {
            return exd_error_new(EXD_INVALID_REQUEST,
                                 "dataset %zu of the mix has no records, so its weight must be 0",
                                 i);
        }
        *out = exd_size_min(*out + (uint64_t)count, INT64_MAX);
    }
    return NULL;
}

exd_error *exd_mixture_init(exd_dataset *const *datasets, const double *weights, size_t count,
                            int64_t records, exd_mixture *out) {
    *out = (exd_mixture){0};
    exd_error *error = check_arguments(weights, count, records);
    if (!error) error = add_sources(datasets, count, out);
    if (error) return error;
    uint64_t *firsts = exd_apportion(weights, count, EXD_TOTAL_WEIGHT);
    if (!firsts) return exd_error_out_of_memory();
    halve(out->sources, firsts, 0, count);
    free(firsts);
    error = count_records(out, &out->records);
    if (records > 0) out->records = (uint64_t)records;
    return error;
}

/* ---- Either ---- */

exd_error *exd_mixture_total(const exd_mixture *mixture, uint64_t *out) {
    int64_t count = (int64_t)mixture->records;
    exd_error *error =
        exd_is_mix(mixture) ? NULL : exd_dataset_count(mixture->sources->dataset, &count);
    *out = (uint64_t)count;
    return error;
}

uint64_t exd_mixture_hash(const exd_mixture *mixture) {
    if (!exd_is_mix(mixture)) return exd_dataset_view_hash(mixture->sources->dataset);
    uint64_t hash = 0;
    for (size_t i = 0; i < mixture->count; i++) {
        const exd_source *source = &mixture->sources[i];
        hash = exd_mix(exd_mix(hash ^ exd_dataset_view_hash(source->dataset)) ^ source->weight);
    }
    return hash;
}

exd_cancel exd_mixture_cancel(const exd_mixture *mixture) {
    return exd_cancel_of(exd_dataset_files(mixture->sources->dataset)->io);
}

bool exd_mixture_may_stall(const exd_mixture *mixture) {
    for (size_t i = 0; i < mixture->count; i++)
        if (exd_dataset_may_stall(mixture->sources[i].dataset)) return true;
    return false;
}
