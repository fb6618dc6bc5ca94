/* exampled index: writes FILE.index beside each record file. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/sink.h"
#include "cli/spec_flags.h"
#include "io/format/detect.h"
#include "io/fs/path.h"
#include "io/read/count.h"

static exd_error *find_format(const exd_file *file, exd_file_format *format) {
    if (file->status.kind != EXD_REGULAR_FILE) {
        return exd_error_new(EXD_INVALID_REQUEST, "%s can be read only once, so it has no index",
                             exd_path_text(file->path).text);
    }
    *format = (exd_file_format){0};
    exd_error *error = exd_detect_format(file, format);
    if (error || format->is_seekable) return error;
    return exd_error_new(EXD_UNSUPPORTED_MEDIA_TYPE,
                         "%s is compressed with %s, so it has no index; \"exampled copy\" makes a "
                         "plain file",
                         exd_path_text(file->path).text, exd_compression_name(format->compression));
}

enum { PIECE_BYTES = 1024 * EXD_MAX_INDEX_LINE };

/* Formats the lines from `*record` on that fit, and moves `*record` past them. */
static exd_span next_lines(const exd_block_index *index, size_t *record, char text[PIECE_BYTES]) {
    char *end = text;
    while (*record < index->count && end + EXD_MAX_INDEX_LINE <= text + PIECE_BYTES)
        end = exd_index_line(end, index, (*record)++);
    return (exd_span){(const uint8_t *)text, (size_t)(end - text)};
}

static exd_error *write_locally(const char *path, const exd_block_index *index) {
    char text[PIECE_BYTES];
    exd_sink sink;
    exd_error *error = exd_sink_open(&sink, path, NULL);
    for (size_t record = 0; !error && record < index->count;) {
        const exd_span lines = next_lines(index, &record, text);
        error = exd_sink_write(&sink, &lines, 1);
    }
    return exd_sink_close(&sink, error);
}

static exd_error *upload(const exd_fs *fs, const char *path, const exd_block_index *index) {
    char text[PIECE_BYTES];
    exd_buffer whole = {0};
    exd_error *error = NULL;
    for (size_t record = 0; !error && record < index->count;) {
        const exd_span lines = next_lines(index, &record, text);
        if (!exd_buffer_append(&whole, lines.data, lines.size)) error = exd_error_out_of_memory();
    }
    if (!error) error = fs->upload(fs->self, path, exd_buffer_span(&whole));
    exd_buffer_clear(&whole);
    return error;
}

static exd_error *write_index(const exd_file *file, const exd_block_index *index) {
    char *path;
    if (asprintf(&path, "%s.index", file->path) < 0) return exd_error_out_of_memory();
    exd_error *error =
        file->fs->upload ? upload(file->fs, path, index) : write_locally(path, index);
    free(path);
    return error;
}

/* Other readers would take a damaged region in an index for a record. */
static exd_error *index_file(const exd_file *file, const exd_container *container,
                             uint64_t *record_count) {
    if (!exd_has_index_files(container)) {
        fprintf(stderr, "exampled: %s is %s, which takes no index file\n",
                exd_path_text(file->path).text, container->title);
        return NULL;
    }
    exd_record_count count = {0};
    exd_error *error =
        exd_count_seekable(file, container, &(exd_file){0}, &(exd_count_options){0}, &count);
    if (!error && count.first_damage)
        error = exd_error_wrap(exd_error_in_file(exd_error_copy(count.first_damage)),
                               "a damaged file gets no index");
    if (!error) error = write_index(file, &count.index);
    *record_count += count.total;
    exd_record_count_clear(&count);
    return error;
}

static exd_error *index_files(exd_file_set *set) {
    exd_file_format *formats = exd_arena_alloc(&set->arena, set->count, sizeof *formats);
    if (!formats) return exd_error_out_of_memory();
    uint64_t total_bytes = 0, bytes = 0, records = 0;
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < set->count; i++) {
        error = find_format(&set->files[i], &formats[i]);
        total_bytes += set->files[i].status.size;
    }
    exd_progress progress = exd_progress_start("indexing", total_bytes);
    for (size_t i = 0; !error && i < set->count; i++) {
        exd_progress_update(&progress, bytes, records);
        error = index_file(&set->files[i], formats[i].container, &records);
        bytes += set->files[i].status.size;
    }
    exd_progress_erase(&progress);
    return error;
}

static int run(const exd_arguments *arguments) {
    exd_file_set set = {0};
    exd_error *error = exd_resolve_operands(arguments, &set);
    if (!error) error = index_files(&set);
    exd_file_set_clear(&set);
    return exd_report(error);
}

const exd_command exd_index_command = {
    .name = "index",
    .operands = "FILE...",
    .summary = "Write FILE.index, which spares readers a pass over a plain TFRecord file",
    .details =
        "It has a line \"OFFSET SIZE\" for each record, as DALI and the tfrecord package write it.",
    .flags = (const exd_flag[]){EXD_SPLIT_FLAG, {0}},
    .run = run,
};
