/* exampled index: writes an index beside each record file. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/sink.h"
#include "cli/spec_flags.h"
#include "io/format/detect.h"
#include "io/format/index_file.h"
#include "io/fs/path.h"
#include "io/read/count_files.h"
#include "io/read/count_index.h"

static exd_error *find_format(const exd_file *file, exd_file_format *format) {
    if (file->status.kind != EXD_REGULAR_FILE) {
        return exd_error_new(EXD_INVALID_REQUEST, "%s can be read only once, so it has no index",
                             exd_path_text(file->path).text);
    }
    *format = (exd_file_format){0};
    return exd_detect_format(file, format);
}

/* An index's text: the bytes of a count index, or the lines of an offset index. */
typedef struct index_text {
    exd_span bytes;
    const exd_block_index *index;
    size_t next_record;
    char lines[1024 * EXD_MAX_INDEX_LINE];
} index_text;

/* Gives the text in pieces, and then an empty one. */
static exd_span next_piece(index_text *text) {
    if (text->bytes.size > 0) return exd_span_take(&text->bytes, text->bytes.size);
    char *end = text->lines;
    while (text->next_record < text->index->count &&
           end + EXD_MAX_INDEX_LINE <= text->lines + sizeof text->lines)
        end = exd_index_line(end, text->index, text->next_record++);
    return (exd_span){(const uint8_t *)text->lines, (size_t)(end - text->lines)};
}

static exd_error *write_locally(const char *path, index_text *text) {
    exd_sink sink;
    exd_error *error = exd_sink_open(&sink, path, NULL);
    for (exd_span piece; !error && (piece = next_piece(text)).size > 0;)
        error = exd_sink_write(&sink, &piece, 1);
    return exd_sink_close(&sink, error);
}

static exd_error *upload(const exd_fs *fs, const char *path, index_text *text) {
    exd_buffer whole = {0};
    exd_error *error = NULL;
    for (exd_span piece; !error && (piece = next_piece(text)).size > 0;)
        if (!exd_buffer_append(&whole, piece.data, piece.size)) error = exd_error_out_of_memory();
    if (!error) error = fs->upload(fs->self, path, exd_buffer_span(&whole));
    exd_buffer_clear(&whole);
    return error;
}

static exd_error *write_index(const exd_file *file, exd_index_kind kind,
                              const exd_record_count *count) {
    exd_arena arena = {0};
    exd_buffer counts = {0};
    exd_index_paths paths;
    exd_error *error = kind == EXD_COUNT_INDEX ? exd_count_index_write(file, count, &counts) : NULL;
    index_text text = {.bytes = exd_buffer_span(&counts), .index = &count->index};
    if (!error && exd_index_paths_of(file->path, kind, &arena, &paths)) {
        error = file->fs->upload ? upload(file->fs, paths.items[0], &text)
                                 : write_locally(paths.items[0], &text);
    } else if (!error) {
        error = exd_error_out_of_memory();
    }
    exd_buffer_clear(&counts);
    exd_arena_clear(&arena);
    return error;
}

/* Other readers would take a damaged region in an index for a record. */
static exd_error *index_file(const exd_file *file, exd_file_format format, uint64_t *record_count) {
    if (!exd_has_index_files(format.container)) {
        fprintf(stderr, "exampled: %s is %s, which takes no index file\n",
                exd_path_text(file->path).text, format.container->title);
        return NULL;
    }
    exd_record_count count;
    exd_error *error = exd_count_records(file, &(exd_file){0}, &(exd_count_options){0}, &count);
    if (!error && count.first_damage)
        error = exd_error_wrap(exd_error_in_file(exd_error_copy(count.first_damage)),
                               "a damaged file gets no index");
    if (!error)
        error = write_index(file, format.is_seekable ? EXD_OFFSET_INDEX : EXD_COUNT_INDEX, &count);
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
        error = index_file(&set->files[i], formats[i], &records);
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
    .summary = "Write an index beside each TFRecord file, so that it opens without a scan",
    .details = "A plain file gets FILE.index, which has a line \"OFFSET SIZE\" for each record.\n"
               "A compressed file gets FILE.count.index, which has its number of "
               "records.\n" EXD_NAMES_HELP,
    .flags = (const exd_flag[]){EXD_SPLIT_FLAG, {0}},
    .run = run,
};
