#include "cli/fault_list.h"

#include <stdlib.h>

#include "cli/progress.h"
#include "cli/sink.h"
#include "io/fs/path.h"
#include "io/fs/remote.h"
#include "io/fs/spool.h"
#include "validate/report.h"

#define BYTES_PER_WRITE (64 * EXD_KIB)

/* ---- Pipes ---- */

struct exd_spooled_file {
    exd_spool spool;
    exd_fs fs; /* It holds only this file. */
    exd_spooled_file *next;
};

static exd_error *read_spool(void *spool, exd_byte_range *ranges, size_t count) {
    exd_error *error = NULL;
    for (const exd_byte_range *range = ranges; !error && range < ranges + count; range++) {
        for (size_t done = 0, size; !error && done < range->size; done += size) {
            size = range->size - done;
            error = exd_spool_read(spool, range->offset + done, range->bytes + done, &size);
        }
    }
    return error;
}

static exd_error *fill_spool(const exd_file *file, exd_spool *spool) {
    exd_byte_stream *stream;
    exd_error *error = file->fs->open(file, (exd_stream_options){0}, &stream);
    if (error) return error;
    uint8_t bytes[64 << 10];
    for (size_t size = 1; !error && size > 0;) {
        error = stream->read(stream, (exd_block){.data = bytes, .capacity = sizeof bytes}, &size);
        if (!error) error = exd_spool_append(spool, (exd_span){bytes, size});
    }
    stream->close(stream);
    return error;
}

exd_error *exd_spool_pipes(exd_file_set *set, exd_spooled_file **out) {
    *out = NULL;
    for (size_t i = 0; i < set->count; i++) {
        exd_file *file = &set->storage.items[i];
        if (file->status.kind != EXD_STREAM_FILE) continue;
        exd_spooled_file *copy = malloc(sizeof *copy);
        if (!copy) return exd_error_out_of_memory();
        *copy = (exd_spooled_file){.spool.folder = exd_spool_default_folder(),
                                   .fs = exd_remote_fs(&copy->spool, NULL, NULL, read_spool),
                                   .next = *out};
        *out = copy;
        exd_error *error = fill_spool(file, &copy->spool);
        if (error)
            return exd_error_wrap(error, "cannot keep %s to read it twice",
                                  exd_path_text(file->path).text);
        copy->fs.may_stall = false;
        file->fs = &copy->fs;
        file->status =
            (exd_file_status){.kind = EXD_REGULAR_FILE, .size = exd_spool_size(&copy->spool)};
    }
    return NULL;
}

void exd_spooled_files_free(exd_spooled_file *files) {
    for (exd_spooled_file *next; files; files = next) {
        next = files->next;
        exd_spool_clear(&files->spool);
        free(files);
    }
}

/* ---- The list ---- */

typedef struct fault_list {
    exd_sink sink;
    exd_rope lines;
    exd_progress progress;
    exd_fault_finder *finder;
    exd_sequential_reader *reader;
} fault_list;

static exd_error *write_lines(fault_list *self) {
    exd_error *error = exd_rope_finish(&self->lines);
    if (!error) error = exd_sink_write(&self->sink, self->lines.pieces, self->lines.piece_count);
    exd_rope_clear(&self->lines);
    return error;
}

static exd_error *add_line(void *context, const exd_record_fault *fault) {
    fault_list *self = context;
    exd_json_writer json = {.rope = &self->lines, .is_ascii = true};
    exd_json_put_record_fault(&json, fault);
    exd_rope_text(&self->lines, "\n");
    return exd_rope_written(&self->lines) < BYTES_PER_WRITE ? NULL : write_lines(self);
}

static exd_error *list_faults(fault_list *self, const exd_inspection *inspection) {
    exd_record_batch batch;
    exd_record_batch_init(&batch, NULL);
    exd_error *error = NULL;
    for (uint64_t count = 0; !error && exd_sequential_has_more(self->reader);) {
        const exd_record_kind kind =
            inspection->files.items[exd_sequential_file_number(self->reader)].kind;
        exd_batch_source source;
        error = exd_sequential_next_batch(self->reader, EXD_DEFAULT_BATCH_LIMITS, &batch, &source);
        const exd_records records = exd_record_list_view(&batch.list);
        if (!error) error = exd_fault_finder_add(self->finder, &records, kind);
        count += records.count;
        exd_progress_update(&self->progress, source.bytes_read, count);
        exd_record_batch_reset(&batch);
    }
    exd_record_batch_clear(&batch);
    return error ? error : write_lines(self);
}

static bool blames_records(const exd_anomalies *anomalies) {
    for (size_t i = 0; i < exd_array_count(&anomalies->list); i++)
        if (anomalies->list.items[i].count > 0) return true;
    return false;
}

exd_error *exd_print_fault_list(const exd_file_set *set, const exd_validation *validation) {
    if (!blames_records(&validation->anomalies)) return NULL;
    exd_file_list files = exd_file_list_of(set);
    files.refuses_change = true;
    fault_list self = {0};
    exd_rope_init(&self.lines, NULL, SIZE_MAX);
    const exd_fault_options options = {
        .rules = validation->rules,
        .anomalies = validation->anomalies.list.items,
        .anomaly_count = exd_array_count(&validation->anomalies.list),
        .is_of_ranking_lists = validation->inspection.profile.is_of_ranking_lists,
        .visit = add_line,
        .context = &self};
    exd_error *error = exd_sink_open(&self.sink, NULL, NULL);
    if (!error && !exd_outputs_are_interactive(&self.sink.outputs))
        self.progress = exd_progress_start("listing", exd_file_list_bytes(files));
    if (!error) error = exd_fault_finder_new(&options, &self.finder);
    if (!error) error = exd_sequential_open(files, &self.reader);
    if (!error) error = list_faults(&self, &validation->inspection);
    exd_progress_erase(&self.progress);
    exd_sequential_free(self.reader);
    exd_fault_finder_free(self.finder);
    exd_rope_clear(&self.lines);
    return exd_sink_close(&self.sink, error);
}
