#include "io/read/dataset.h"

#include <math.h>
#include <stdlib.h>

#include "io/fs/path.h"
#include "io/read/random.h"
#include "job/run.h"

/* Keeps the draws of a split apart from those of a shuffle with the same seed. */
static const uint64_t split_purpose = UINT64_MAX;

struct exd_dataset {
    atomic_size_t references;
    exd_shard_set *shards;

    /* Of a view. */
    exd_dataset *parent;
    exd_selection selection;
    _Atomic(int64_t *) sorted; /* NULL until it is needed. */
};

/* ---- Opening ---- */

/* Takes the shards' reference. NULL if memory is refused. */
static exd_dataset *new_dataset(exd_shard_set *shards) {
    exd_dataset *dataset = malloc(sizeof *dataset);
    if (!dataset) {
        exd_shard_set_free(shards);
        return NULL;
    }
    *dataset = (exd_dataset){.references = 1, .shards = shards};
    return dataset;
}

static exd_error *select_slices(exd_dataset *whole, exd_dataset **out) {
    const exd_file_set *files = &whole->shards->files;
    const size_t count = exd_array_count(&files->slices);
    exd_index_range *ranges = calloc(count, sizeof *ranges);
    if (!ranges) return exd_error_out_of_memory();
    exd_record_map map;
    exd_error *error = exd_shard_set_map(whole->shards, &map);
    for (size_t i = 0; !error && i < count; i++) {
        exd_record_range range = {0};
        error = exd_slice_range(&files->slices.items[i], map.firsts, &range);
        ranges[i] = (exd_index_range){
            .start = (int64_t)range.begin, .step = 1, .count = range.end - range.begin};
    }
    if (!error) error = exd_dataset_select_ranges(whole, ranges, count, out);
    free(ranges);
    return error;
}

exd_error *exd_dataset_open_in(const exd_io_context *io, const char *const *names, size_t count,
                               exd_search_options options, exd_dataset **out) {
    *out = NULL;
    exd_shard_set *shards;
    exd_error *error = exd_shard_set_open(io, names, count, options, &shards);
    if (error) return error;
    exd_dataset *whole = new_dataset(shards);
    if (!whole) return exd_error_out_of_memory();
    if (exd_array_count(&shards->files.slices) == 0) {
        *out = whole;
        return NULL;
    }
    error = select_slices(whole, out);
    exd_dataset_free(whole);
    return error;
}

exd_error *exd_dataset_open(const char *const *names, size_t count, const char *split,
                            exd_dataset **out) {
    return exd_dataset_open_in(NULL, names, count, (exd_search_options){.split = split}, out);
}

exd_dataset *exd_dataset_retain(exd_dataset *dataset) {
    atomic_fetch_add(&dataset->references, 1);
    return dataset;
}

void exd_dataset_free(exd_dataset *dataset) {
    while (dataset && atomic_fetch_sub(&dataset->references, 1) == 1) {
        exd_dataset *parent = dataset->parent;
        exd_shard_set_free(dataset->shards);
        exd_selection_clear(&dataset->selection);
        free(dataset->sorted);
        free(dataset);
        dataset = parent;
    }
}

exd_error *exd_dataset_count(exd_dataset *dataset, int64_t *out) {
    *out = (int64_t)dataset->selection.count;
    if (dataset->parent) return NULL;
    exd_record_map map;
    exd_error *error = exd_shard_set_map(dataset->shards, &map);
    if (!error) *out = (int64_t)exd_record_map_total(map);
    return error;
}

/* ---- Making views ---- */

/* Takes the selection and `error`, which is that of making it. */
static exd_error *new_view(exd_dataset *parent, exd_selection *selection, exd_error *error,
                           exd_dataset **out) {
    *out = error ? NULL : new_dataset(exd_shard_set_retain(parent->shards));
    if (!*out) {
        exd_selection_clear(selection);
        return error ? error : exd_error_out_of_memory();
    }
    (*out)->parent = exd_dataset_retain(parent);
    (*out)->selection = *selection;
    return NULL;
}

exd_error *exd_dataset_select(exd_dataset *dataset, const int64_t *indices, size_t count,
                              exd_dataset **out) {
    exd_selection selection = {0};
    int64_t total;
    exd_error *error = exd_dataset_count(dataset, &total);
    if (!error) error = exd_select_indices(indices, count, (uint64_t)total, &selection);
    return new_view(dataset, &selection, error, out);
}

exd_error *exd_dataset_select_ranges(exd_dataset *dataset, const exd_index_range *ranges,
                                     size_t count, exd_dataset **out) {
    exd_selection selection = {0};
    int64_t total;
    exd_error *error = exd_dataset_count(dataset, &total);
    if (!error) error = exd_select_ranges(ranges, count, (uint64_t)total, &selection);
    return new_view(dataset, &selection, error, out);
}

exd_error *exd_dataset_select_scanned(exd_dataset *whole, exd_dataset **out) {
    *out = NULL;
    exd_shard_set *set = whole->shards;
    exd_record_map map;
    exd_error *error = exd_shard_set_scan_all(set);
    if (!error) error = exd_shard_set_map(set, &map);
    if (error) return error;
    exd_index_range *ranges = calloc(map.shard_count + 1, sizeof *ranges);
    if (!ranges) return exd_error_out_of_memory();
    for (size_t i = 0; i < map.shard_count; i++) {
        ranges[i] = (exd_index_range){
            .start = (int64_t)map.firsts[i], .step = 1, .count = set->shards[i].scan->total};
    }
    error = exd_dataset_select_ranges(whole, ranges, map.shard_count, out);
    free(ranges);
    return error;
}

exd_error *exd_dataset_select_range(exd_dataset *dataset, int64_t start, int64_t step, size_t count,
                                    exd_dataset **out) {
    const exd_index_range range = {.start = start, .step = step, .count = count};
    return exd_dataset_select_ranges(dataset, &range, 1, out);
}

typedef struct split_plan {
    const uint64_t *firsts; /* The records that come before each part, and then the total. */
    uint64_t seed;
    exd_dataset **parts;
} split_plan;

/* Divides a dataset among the parts from `begin` to `end`. Halving keeps the views shallow. */
static exd_error *divide(exd_dataset *dataset, const split_plan *plan, size_t begin, size_t end) {
    if (end - begin == 1) {
        plan->parts[begin] = exd_dataset_retain(dataset);
        return NULL;
    }
    const size_t bounds[] = {begin, begin + (end - begin) / 2, end};
    const uint64_t *firsts = plan->firsts;
    /* A split of a view is independent of the split that made the view, even under one seed. */
    const exd_prng prng = exd_prng_for(plan->seed, firsts[end] - firsts[begin], split_purpose);
    exd_selection halves[2];
    exd_select_subset(firsts[end] - firsts[begin], firsts[bounds[1]] - firsts[begin], prng, halves);
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < 2; i++) {
        exd_dataset *half;
        error = new_view(dataset, &halves[i], NULL, &half);
        if (half) error = divide(half, plan, bounds[i], bounds[i + 1]);
        exd_dataset_free(half);
    }
    return error;
}

static exd_error *check_fractions(const double *fractions, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += fractions[i] >= 0 ? fractions[i] : NAN;
    if (fabs(sum - 1) <= 1e-6) return NULL;
    if (isnan(sum)) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "the fractions of a split must be 0 or more, and add up to 1");
    }
    return exd_error_new(EXD_INVALID_REQUEST,
                         "the fractions of a split must add up to 1, and not to %.7g", sum);
}

exd_error *exd_dataset_split(exd_dataset *dataset, const double *fractions, size_t count,
                             int64_t seed, exd_dataset **out) {
    for (size_t i = 0; i < count; i++) out[i] = NULL;
    int64_t total = 0;
    exd_error *error = check_fractions(fractions, count);
    if (!error) error = exd_dataset_count(dataset, &total);
    if (error) return error;
    uint64_t *firsts = exd_apportion(fractions, count, (uint64_t)total);
    const split_plan plan = {.firsts = firsts, .seed = (uint64_t)seed, .parts = out};
    error = firsts ? divide(dataset, &plan, 0, count) : exd_error_out_of_memory();
    for (size_t i = 0; error && i < count; i++) {
        exd_dataset_free(out[i]);
        out[i] = NULL;
    }
    free(firsts);
    return error;
}

/* ---- Following a view ---- */

const exd_selection *exd_dataset_selection(const exd_dataset *dataset) {
    return dataset->parent ? &dataset->selection : NULL;
}

uint64_t exd_dataset_view_hash(const exd_dataset *dataset) {
    uint64_t hash = 0;
    for (; dataset->parent; dataset = dataset->parent)
        hash = exd_mix(hash ^ dataset->selection.hash);
    return hash;
}

void exd_dataset_locate(const exd_dataset *dataset, int64_t *indices, size_t count) {
    for (; dataset->parent; dataset = dataset->parent)
        exd_selection_apply(&dataset->selection, indices, count);
}

bool exd_dataset_is_ascending(const exd_dataset *dataset) {
    while (dataset->parent && dataset->selection.is_ascending) dataset = dataset->parent;
    return !dataset->parent;
}

exd_error *exd_dataset_sorted(exd_dataset *dataset, const int64_t **out) {
    *out = dataset->sorted;
    if (*out || exd_dataset_is_ascending(dataset)) return NULL;
    const size_t count = dataset->selection.count;
    int64_t *located = calloc(count + 1, sizeof *located), *none = NULL;
    if (!located) return exd_error_out_of_memory();
    for (size_t i = 0; i < count; i++) located[i] = (int64_t)i;
    exd_dataset_locate(dataset, located, count);
    int64_t *sorted = exd_sort_positions(located, count);
    free(located);
    if (!sorted) return exd_error_out_of_memory();
    if (!atomic_compare_exchange_strong(&dataset->sorted, &none, sorted)) free(sorted);
    *out = dataset->sorted;
    return NULL;
}

/* ---- Its files ---- */

exd_shard_set *exd_dataset_shards(const exd_dataset *dataset) {
    return dataset->shards;
}

const exd_file_set *exd_dataset_files(const exd_dataset *dataset) {
    return &dataset->shards->files;
}

bool exd_dataset_may_stall(const exd_dataset *dataset) {
    return exd_file_list_may_stall(exd_file_list_of(exd_dataset_files(dataset)));
}

const char *exd_dataset_file(const exd_dataset *dataset, size_t index) {
    const exd_file_set *set = exd_dataset_files(dataset);
    return index < set->count ? set->files[index].path : NULL;
}

const char *exd_dataset_warning(const exd_dataset *dataset, size_t index) {
    const exd_note *note = exd_dataset_files(dataset)->warnings;
    for (; note && index > 0; index--) note = note->next;
    return note ? note->text : NULL;
}

/* Only errors of files have these, so libexampled does not export them. */

const char *exd_error_file(const exd_error *error) {
    return error->location.file;
}

int64_t exd_error_offset(const exd_error *error) {
    return error->location.offset;
}

/* ---- Decoding ---- */

/* Copies the items of the records that the batch has kept. NULL if memory is refused. */
static void *copy_kept(exd_batch *batch, const void *items, size_t item_size, size_t count) {
    uint8_t *kept = exd_arena_array(&batch->arena, batch->size, item_size);
    for (size_t skipped = 0, begin = 0; kept && begin < count; skipped++) {
        const size_t end =
            skipped < batch->skipped_count ? batch->skipped[skipped]->location.position : count;
        memcpy(kept + (begin - skipped) * item_size, (const uint8_t *)items + begin * item_size,
               (end - begin) * item_size);
        begin = end + 1;
    }
    return kept;
}

exd_error *exd_decode_indexed(const exd_decoder *decoder, const exd_records *records,
                              const int64_t *indices, const int32_t *sources, exd_batch **out) {
    exd_error *error = exd_decoder_run(decoder, records, out);
    if (error) return error;
    exd_batch *batch = *out;
    batch->indices = copy_kept(batch, indices, sizeof *indices, records->count);
    if (sources) batch->sources = copy_kept(batch, sources, sizeof *sources, records->count);
    if (batch->indices && (batch->sources || !sources)) return NULL;
    error = exd_account_error(batch->arena.account);
    exd_batch_free(batch);
    *out = NULL;
    return error;
}

const int64_t *exd_batch_indices(const exd_batch *batch) {
    return batch->indices;
}

const int32_t *exd_batch_sources(const exd_batch *batch) {
    return batch->sources;
}

/* ---- Reading by index ---- */

exd_error *exd_dataset_fetch(const exd_dataset *dataset, const int64_t *indices, size_t count,
                             exd_record_batch *batch) {
    if (!dataset->parent || count == 0) return exd_fetch(dataset->shards, indices, count, batch);
    int64_t *located = calloc(count, sizeof *located);
    if (!located) return exd_error_out_of_memory();
    exd_dataset_locate(dataset, memcpy(located, indices, count * sizeof *indices), count);
    exd_error *error = exd_fetch(dataset->shards, located, count, batch);
    free(located);
    return error;
}

exd_error *exd_dataset_check_seekable(const exd_dataset *dataset, const char *advice) {
    const exd_shard *unseekable = dataset->shards->unseekable;
    if (!unseekable) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST,
                         "%s is compressed with %s, so records cannot be read at random; %s, or "
                         "make a plain file with \"exampled copy\"",
                         exd_path_text(unseekable->file->path).text,
                         exd_compression_name(unseekable->format.compression), advice);
}

static exd_error *fetch_checked(exd_dataset *dataset, const int64_t *indices, size_t count,
                                exd_record_batch *batch, int64_t *total) {
    *total = 0;
    exd_error *error = exd_dataset_check_seekable(dataset, "read them in batches");
    if (!error) error = exd_dataset_count(dataset, total);
    if (!error) error = exd_check_indices(indices, count, (uint64_t)*total);
    if (error) return error;
    return exd_dataset_fetch(dataset, indices, count, batch);
}

static exd_error *copy_out(const exd_records *one, uint8_t **out, size_t *size) {
    if (one->damage_count > 0) return exd_error_copy(one->damage[0]);
    *out = malloc(one->spans->size + 1);
    if (!*out) return exd_error_out_of_memory();
    memcpy(*out, one->spans->data, one->spans->size);
    *size = one->spans->size;
    return NULL;
}

exd_error *exd_dataset_read(exd_dataset *dataset, int64_t index, uint8_t **out, size_t *size) {
    *out = NULL;
    *size = 0;
    exd_record_batch batch;
    exd_record_batch_init(&batch, NULL);
    int64_t total;
    exd_error *error = fetch_checked(dataset, &index, 1, &batch, &total);
    const exd_records records = exd_record_list_view(&batch.list);
    if (!error) error = copy_out(&records, out, size);
    exd_record_batch_clear(&batch);
    return error;
}

exd_error *exd_dataset_decode(exd_dataset *dataset, exd_decoder *decoder, const int64_t *indices,
                              size_t count, exd_batch **out) {
    *out = NULL;
    exd_account *account = exd_account_new(decoder->budget);
    if (!account) return exd_error_out_of_memory();
    exd_record_batch batch;
    exd_record_batch_init(&batch, account);
    int64_t total;
    exd_error *error = fetch_checked(dataset, indices, count, &batch, &total);
    const exd_records records = exd_record_list_view(&batch.list);
    if (!error) error = exd_decode_indexed(decoder, &records, indices, NULL, out);
    /* Fewer records are only a part of the caller's run, in which others may be good. */
    if (!error && count >= (size_t)total && (error = exd_run_finish_batch(*out))) {
        exd_batch_free(*out);
        *out = NULL;
    }
    exd_record_batch_clear(&batch);
    exd_account_free(account);
    return error;
}
