#include "io/write/record_writer.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/format/index_file.h"
#include "io/fs/path.h"
#include "io/resolve/shards.h"
#include "io/write/output_names.h"
#include "tfrecord/frame.h"

#define ALL_BUFFERS_BYTES (64 * EXD_MIB)
#define MOST_BUFFER_BYTES (256 * EXD_KIB) /* It stays in a core's cache. */

typedef struct exd_shard_buffer {
    uint8_t *bytes;
    size_t size;
    exd_deflate_stream stream;
} shard_buffer;

/* ---- The indexes of replaced files ---- */

typedef exd_error *index_visitor(const char *path, const exd_inputs *inputs);

static exd_error *check_not_input(const char *path, const exd_inputs *inputs) {
    struct stat status;
    return stat(path, &status) == 0 ? exd_inputs_refuse_overwrite(inputs, &status) : NULL;
}

static exd_error *remove_index(const char *path, const exd_inputs *inputs) {
    (void)inputs;
    const bool is_gone =
        unlink(path) == 0 || errno == ENOENT || errno == EISDIR || errno == ENAMETOOLONG;
    return is_gone ? NULL : exd_path_error("remove", path);
}

static exd_error *visit_indexes_of(const char *file, index_visitor *visit,
                                   const exd_inputs *inputs) {
    exd_arena arena = {0};
    exd_index_paths paths;
    exd_error *error =
        exd_index_paths_of(file, EXD_ANY_INDEX, &arena, &paths) ? NULL : exd_error_out_of_memory();
    for (size_t i = 0; !error && i < paths.count; i++) error = visit(paths.items[i], inputs);
    exd_arena_clear(&arena);
    return error;
}

/* One listing of the shards' folder mostly spares several look-ups for each of them. */
static bool may_have_indexes(const exd_outputs *outputs) {
    if (outputs->count == 1 || !outputs->files[0].location) return true;
    char folder[PATH_MAX];
    exd_path_beside(outputs->files[0].location, "", folder);
    DIR *listing = opendir(folder);
    if (!listing) return true;
    const struct dirent *entry;
    errno = 0;
    while ((entry = readdir(listing)) && !exd_is_index_name(entry->d_name)) continue;
    const bool has_none = !entry && errno == 0;
    closedir(listing);
    return !has_none;
}

/* Another job may have made a target since this one started, so `replaces` does not tell. */
static exd_error *visit_old_indexes(const exd_outputs *outputs, index_visitor *visit,
                                    const exd_inputs *inputs) {
    const bool has_indexes = may_have_indexes(outputs);
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < outputs->count; i++) {
        const exd_output_file *file = &outputs->files[i];
        const bool is_link = file->target != file->location;
        if (!(has_indexes || is_link) || !file->target || access(file->target, F_OK) != 0) continue;
        error = visit_indexes_of(file->location, visit, inputs);
        if (!error && is_link) error = visit_indexes_of(file->target, visit, inputs);
    }
    return error;
}

/* ---- Records ---- */

static exd_error *make_buffers(exd_record_writer *writer, const exd_output_names *names) {
    const bool is_plain = names->compression == EXD_UNCOMPRESSED;
    writer->buffer_size = exd_size_min(ALL_BUFFERS_BYTES / names->count, MOST_BUFFER_BYTES);
    writer->buffers = malloc(names->count * writer->buffer_size);
    writer->shards = calloc(names->count, sizeof *writer->shards);
    writer->deflater = is_plain ? NULL : exd_deflater_new();
    if (!writer->buffers || !writer->shards || (!is_plain && !writer->deflater))
        return exd_error_out_of_memory();
    for (size_t i = 0; i < names->count; i++) {
        writer->shards[i] = (shard_buffer){.bytes = writer->buffers + i * writer->buffer_size,
                                           .stream.compression = names->compression};
    }
    return NULL;
}

static exd_error *remember_failure(exd_record_writer *writer, exd_error *error) {
    if (error) writer->failure = exd_error_copy(error);
    return error;
}

static exd_error *remember_sharded_name(exd_record_writer *writer, const char *name) {
    if (!writer->outputs.files[0].location) return NULL;
    char path[PATH_MAX];
    exd_path_beside(writer->outputs.files[0].location, exd_path_last_part(name), path);
    writer->sharded_name = exd_path_join(&writer->outputs.arena, "", path);
    return writer->sharded_name ? NULL : exd_error_out_of_memory();
}

exd_error *exd_record_writer_open(exd_record_writer *writer, const char *name,
                                  const exd_inputs *inputs) {
    exd_arena arena = {0};
    exd_output_names names;
    exd_error *error = exd_output_names_of(name, &arena, &names);
    if (!error) error = make_buffers(writer, &names);
    if (!error) error = exd_outputs_open(&writer->outputs, names.paths, names.count, inputs);
    if (!error) error = visit_old_indexes(&writer->outputs, check_not_input, inputs);
    if (!error && names.are_shards) error = remember_sharded_name(writer, name);
    exd_arena_clear(&arena);
    return remember_failure(writer, error);
}

static exd_error *emit(exd_record_writer *writer, size_t shard, exd_span piece, bool is_last) {
    exd_deflate_stream *stream = &writer->shards[shard].stream;
    exd_error *error =
        writer->deflater ? exd_deflate(writer->deflater, stream, piece, is_last, &piece) : NULL;
    if (error) return error;
    if (is_last) return exd_outputs_write_last(&writer->outputs, shard, piece);
    return piece.size > 0 ? exd_outputs_write(&writer->outputs, shard, &piece, 1) : NULL;
}

static exd_error *flush(exd_record_writer *writer, size_t shard, bool is_last) {
    shard_buffer *buffer = &writer->shards[shard];
    const exd_span piece = {buffer->bytes, buffer->size};
    buffer->size = 0;
    return emit(writer, shard, piece, is_last);
}

/* Bytes that would fill the whole buffer are written directly. */
EXD_NOINLINE static exd_error *overflow(exd_record_writer *writer, size_t shard, exd_span bytes) {
    shard_buffer *buffer = &writer->shards[shard];
    const exd_span fitting = exd_span_take(&bytes, writer->buffer_size - buffer->size);
    memcpy(buffer->bytes + buffer->size, fitting.data, fitting.size);
    buffer->size += fitting.size;
    exd_error *error = flush(writer, shard, false);
    while (!error && bytes.size >= writer->buffer_size) {
        const size_t size = exd_size_min(bytes.size, EXD_DEFLATE_MAX_PIECE);
        error = emit(writer, shard, exd_span_take(&bytes, size), false);
    }
    if (error) return error;
    memcpy(buffer->bytes, bytes.data, bytes.size);
    buffer->size = bytes.size;
    return NULL;
}

static EXD_INLINE exd_error *append(exd_record_writer *writer, size_t shard, const void *bytes,
                                    size_t size) {
    shard_buffer *buffer = &writer->shards[shard];
    if (EXD_UNLIKELY(size > writer->buffer_size - buffer->size))
        return overflow(writer, shard, (exd_span){bytes, size});
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    return NULL;
}

static exd_error *append_frame(exd_record_writer *writer, size_t shard, exd_span record) {
    const uint64_t length = record.size;
    const uint32_t length_checksum = exd_frame_checksum((const uint8_t *)&length, sizeof length);
    const uint32_t checksum = exd_frame_checksum(record.data, record.size);
    exd_error *error = append(writer, shard, &length, sizeof length);
    if (!error) error = append(writer, shard, &length_checksum, sizeof length_checksum);
    if (!error && record.size > 0) error = append(writer, shard, record.data, record.size);
    return error ? error : append(writer, shard, &checksum, sizeof checksum);
}

exd_error *exd_record_writer_add(exd_record_writer *writer, exd_span record) {
    if (writer->failure) return exd_error_copy(writer->failure);
    if (record.size > EXD_MAX_RECORD_BYTES) {
        return exd_error_new(EXD_LIMIT_EXCEEDED, "a record of %s is too large; keep it below 2 GiB",
                             exd_bytes_text(record.size).text);
    }
    exd_error *error = append_frame(writer, writer->next_shard, record);
    if (error) return remember_failure(writer, error);
    writer->record_count++;
    if (++writer->next_shard == writer->outputs.count) writer->next_shard = 0;
    return NULL;
}

bool exd_record_writer_can_buffer(const exd_record_writer *writer, size_t size) {
    const size_t spare = writer->buffer_size - writer->shards[writer->next_shard].size;
    return exd_size_add(size, EXD_FRAME_OVERHEAD) <= spare;
}

/* The NAME of NAME@N.SUFFIX. */
static exd_span set_name_of(const exd_record_writer *writer) {
    if (!writer->sharded_name) return (exd_span){0};
    const char *name = exd_path_last_part(writer->sharded_name);
    return (exd_span){(const uint8_t *)name, (size_t)(strrchr(name, '@') - name)};
}

/* Another writer may have finished since this one started, with another count of shards. */
static exd_error *prepare_folder(void *context) {
    const exd_record_writer *writer = context;
    exd_error *error =
        writer->sharded_name ? exd_check_no_other_shard_count(writer->sharded_name) : NULL;
    return error ? error : visit_old_indexes(&writer->outputs, remove_index, NULL);
}

exd_error *exd_record_writer_finish(exd_record_writer *writer) {
    if (writer->failure) return exd_error_copy(writer->failure);
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < writer->outputs.count; i++) error = flush(writer, i, true);
    if (!error) error = exd_outputs_sync(&writer->outputs);
    if (!error)
        error =
            exd_outputs_publish(&writer->outputs, (exd_publishing){.set_name = set_name_of(writer),
                                                                   .prepare = prepare_folder,
                                                                   .context = writer});
    return remember_failure(writer, error);
}

void exd_record_writer_clear(exd_record_writer *writer) {
    exd_outputs_clear(&writer->outputs);
    exd_deflater_free(writer->deflater);
    exd_error_free(writer->failure);
    free(writer->shards);
    free(writer->buffers);
    *writer = (exd_record_writer){0};
}
