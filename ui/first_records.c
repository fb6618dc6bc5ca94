#include "ui/first_records.h"

#include <stdlib.h>

#include "io/fs/path.h"
#include "ui/record.h"

/* A saved page should stay small enough to mail. */
enum { MAX_RECORDS = 100, ENOUGH_JSON_BYTES = 4 * EXD_MIB, MAX_RECORD_BYTES = 8 * EXD_MIB };
enum { MAX_JSON_BYTES = 64 * EXD_MIB }; /* With the first records of problems. */

void exd_first_records_init(exd_first_records *first, exd_account *account) {
    *first = (exd_first_records){.json.rope = &first->items};
    exd_rope_init(&first->items, account, SIZE_MAX);
}

void exd_first_records_clear(exd_first_records *first) {
    exd_rope_clear(&first->items);
}

static bool is_full(const exd_first_records *first) {
    return first->count == MAX_RECORDS || first->items.size >= ENOUGH_JSON_BYTES;
}

static exd_error *keep(exd_first_records *first, const exd_records *records, size_t position) {
    if (first->items.size >= MAX_JSON_BYTES) return NULL;
    const bool is_large = records->spans[position].size > MAX_RECORD_BYTES;
    exd_json_put_record(&first->json, records, position,
                        is_large ? EXD_RECORD_BRIEF : EXD_RECORD_WHOLE);
    first->count++;
    return exd_rope_finish(&first->items);
}

exd_error *exd_first_records_add(exd_first_records *first, const exd_records *records) {
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < records->count && !is_full(first); i++)
        error = keep(first, records, i);
    return error;
}

/* ---- The first records of problems ---- */

typedef EXD_ARRAY(int64_t) record_indexes;

static int compare_indexes(const void *first, const void *second) {
    const int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

/* Lists, in ascending order, the records of the file that are first with some problem. */
static bool list_wanted(const exd_problems *problems, const char *path, record_indexes *wanted) {
    exd_array_set_count(wanted, 0);
    for (size_t i = 0; i < exd_array_count(&problems->list); i++) {
        const exd_problem *problem = &problems->list.items[i];
        if (!problem->has_first || strcmp(problem->first.file, path) != 0) continue;
        if (!exd_array_push(wanted, problem->first.record)) return false;
    }
    if (exd_array_count(wanted) > 1)
        qsort(wanted->items, exd_array_count(wanted), sizeof(int64_t), compare_indexes);
    return true;
}

static exd_error *keep_wanted(exd_first_records *first, const exd_records *records,
                              const record_indexes *wanted) {
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < records->count; i++) {
        const int64_t index = exd_record_number(records, i);
        if (bsearch(&index, wanted->items, exd_array_count(wanted), sizeof index, compare_indexes))
            error = keep(first, records, i);
    }
    return error;
}

static exd_error *read_wanted(exd_first_records *first, const exd_file *file, exd_cancel cancel,
                              const record_indexes *wanted) {
    const size_t last = (size_t)wanted->items[exd_array_count(wanted) - 1];
    const exd_file_list list = {
        .files = file, .count = 1, .record_limit = last + 1, .cancel = cancel};
    exd_record_batch batch;
    exd_record_batch_init(&batch, NULL);
    exd_sequential_reader *reader;
    exd_error *error = exd_sequential_open(list, &reader);
    while (!error && exd_sequential_has_more(reader)) {
        exd_batch_source source;
        exd_record_batch_reset(&batch);
        error = exd_sequential_next_batch(reader, EXD_DEFAULT_BATCH_LIMITS, &batch, &source);
        const exd_records records = exd_record_list_view(&batch.list);
        if (!error) error = keep_wanted(first, &records, wanted);
    }
    exd_sequential_free(reader);
    exd_record_batch_clear(&batch);
    return error;
}

exd_error *exd_first_records_add_problems(exd_first_records *first, exd_file_list files,
                                          const exd_checks *checks) {
    exd_problems problems;
    record_indexes wanted = {0};
    exd_error *error = exd_problems_init(&problems, checks);
    for (size_t i = 0; !error && i < files.count; i++) {
        const exd_file *file = &files.files[i];
        if (!list_wanted(&problems, file->path, &wanted)) {
            error = exd_error_out_of_memory();
        } else if (exd_array_count(&wanted) > 0 && !exd_path_is_stream(file->path)) {
            error = read_wanted(first, file, files.cancel, &wanted);
        }
    }
    exd_array_clear(&wanted);
    exd_problems_clear(&problems);
    return error;
}

void exd_json_put_first_records(exd_json_writer *json, const exd_first_records *first) {
    exd_json_begin_array(json);
    for (size_t i = 0; i < first->items.piece_count; i++)
        exd_rope_append(json->rope, first->items.pieces[i]);
    exd_json_end_array(json);
}
