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

static exd_error *find_container(const exd_file *file, const exd_container **out) {
    if (file->status.kind != EXD_REGULAR_FILE) {
        return exd_error_new(EXD_INVALID_REQUEST, "%s can be read only once, so it has no index",
                             exd_path_text(file->path).text);
    }
    exd_file_format format = {0};
    exd_error *error = exd_detect_format(file, &format);
    *out = format.container;
    if (error || format.is_seekable) return error;
    return exd_error_new(EXD_UNSUPPORTED_MEDIA_TYPE,
                         "%s is compressed with %s, so it has no index; \"exampled copy\" makes a "
                         "plain file",
                         exd_path_text(file->path).text, exd_compression_name(format.compression));
}

static exd_error *write_lines(exd_sink *sink, const exd_block_index *index) {
    char text[1024 * EXD_MAX_INDEX_LINE];
    exd_error *error = NULL;
    for (size_t record = 0; !error && record < index->count;) {
        char *end = text;
        while (record < index->count && end + EXD_MAX_INDEX_LINE <= text + sizeof text)
            end = exd_index_line(end, index, record++);
        error = exd_sink_write(sink, &(exd_span){(const uint8_t *)text, (size_t)(end - text)}, 1);
    }
    return error;
}

static exd_error *write_index(const char *file, const exd_block_index *index) {
    char *path;
    if (asprintf(&path, "%s.index", file) < 0) return exd_error_out_of_memory();
    exd_sink sink;
    exd_error *error = exd_sink_open(&sink, path, NULL);
    if (!error) error = write_lines(&sink, index);
    error = exd_sink_close(&sink, error);
    free(path);
    return error;
}

/* Other readers would take a damaged region in an index for a record. */
static exd_error *index_file(const exd_file *file, uint64_t *record_count) {
    const exd_container *container = NULL;
    exd_record_count count = {0};
    exd_error *error = find_container(file, &container);
    if (!error && !exd_has_index_files(container)) {
        fprintf(stderr, "exampled: %s is %s, which takes no index file\n",
                exd_path_text(file->path).text, container->title);
        return NULL;
    }
    if (!error)
        error =
            exd_count_seekable(file, container, &(exd_file){0}, &(exd_count_options){0}, &count);
    if (!error && count.first_damage)
        error = exd_error_wrap(exd_error_in_file(exd_error_copy(count.first_damage)),
                               "a damaged file gets no index");
    if (!error) error = write_index(file->path, &count.index);
    *record_count += count.total;
    exd_record_count_clear(&count);
    return error;
}

static exd_error *index_files(const exd_file_set *set) {
    uint64_t total_bytes = 0, bytes = 0, records = 0;
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < set->count; i++) {
        const exd_container *container;
        error = find_container(&set->files[i], &container);
        total_bytes += set->files[i].status.size;
    }
    exd_progress progress = exd_progress_start("indexing", total_bytes);
    for (size_t i = 0; !error && i < set->count; i++) {
        exd_progress_update(&progress, bytes, records);
        error = index_file(&set->files[i], &records);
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
