#include "io/read/dataset.h"

#include <inttypes.h>
#include <stdlib.h>

#include "io/fs/path.h"
#include "io/read/random.h"
#include "job/run.h"

struct exd_dataset {
    atomic_size_t references;
    exd_shard_set *shards;
};

/* ---- Opening ---- */

exd_error *exd_dataset_open_in(const exd_io_context *io, const char *const *names, size_t count,
                               exd_search_options options, exd_dataset **out) {
    exd_dataset *dataset = malloc(sizeof *dataset);
    *out = NULL;
    if (!dataset) return exd_error_out_of_memory();
    *dataset = (exd_dataset){.references = 1};
    exd_error *error = exd_shard_set_open(io, names, count, options, &dataset->shards);
    if (error) {
        exd_dataset_free(dataset);
        return error;
    }
    *out = dataset;
    return NULL;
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
    if (!dataset || atomic_fetch_sub(&dataset->references, 1) > 1) return;
    exd_shard_set_free(dataset->shards);
    free(dataset);
}

exd_error *exd_dataset_count(exd_dataset *dataset, int64_t *out) {
    exd_record_map map;
    exd_error *error = exd_shard_set_map(dataset->shards, &map);
    *out = error ? 0 : (int64_t)exd_record_map_total(map);
    return error;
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

static bool attach_indices(exd_batch *batch, const int64_t *indices, size_t count) {
    int64_t *kept = exd_arena_array(&batch->arena, batch->size, sizeof *kept);
    for (size_t i = 0, skipped = 0; kept && i < count; i++) {
        if (skipped < batch->skipped_count && batch->skipped[skipped]->location.position == i) {
            skipped++;
        } else {
            kept[i - skipped] = indices[i];
        }
    }
    batch->indices = kept;
    return kept != NULL;
}

exd_error *exd_decode_indexed(const exd_decoder *decoder, const exd_records *records,
                              const int64_t *indices, exd_batch **out) {
    exd_error *error = exd_decoder_run(decoder, records, out);
    if (error || attach_indices(*out, indices, records->count)) return error;
    error = exd_account_error((*out)->arena.account);
    exd_batch_free(*out);
    *out = NULL;
    return error;
}

const int64_t *exd_batch_indices(const exd_batch *batch) {
    return batch->indices;
}

/* ---- Reading by index ---- */

static exd_error *fetch_checked(exd_dataset *dataset, const int64_t *indices, size_t count,
                                exd_record_batch *batch, uint64_t *total) {
    *total = 0;
    const exd_shard *unseekable = dataset->shards->unseekable;
    if (unseekable) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "%s is compressed with %s, so records cannot be read at random; read "
                             "them in batches, or make a plain file with \"exampled copy\"",
                             exd_path_text(unseekable->file->path).text,
                             exd_compression_name(unseekable->format.compression));
    }
    exd_record_map map;
    exd_error *error = exd_shard_set_map(dataset->shards, &map);
    if (error) return error;
    *total = exd_record_map_total(map);
    for (size_t i = 0; i < count; i++) {
        if (indices[i] >= 0 && (uint64_t)indices[i] < *total) continue;
        return exd_error_new(EXD_INVALID_REQUEST, "there is no index %" PRId64 " among %s",
                             indices[i], exd_count_text(*total, "record").text);
    }
    return exd_fetch(dataset->shards, indices, count, batch);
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
    uint64_t total;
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
    uint64_t total;
    exd_error *error = fetch_checked(dataset, indices, count, &batch, &total);
    const exd_records records = exd_record_list_view(&batch.list);
    if (!error) error = exd_decode_indexed(decoder, &records, indices, out);
    /* Fewer records are only a part of the caller's run, in which others may be good. */
    if (!error && count >= total && (error = exd_run_finish_batch(*out))) {
        exd_batch_free(*out);
        *out = NULL;
    }
    exd_record_batch_clear(&batch);
    exd_account_free(account);
    return error;
}
