#include "io/read/count.h"

#include "base/random.h"
#include "io/format/index_file.h"
#include "io/read/sequential.h"

enum { RECORDS_PER_UPDATE = 64, EXTENT_BYTES = 1 << 20 };

/* ---- A file as a container reads it ---- */

typedef struct file_source {
    const exd_file *file;
    exd_cancel cancel;
    exd_file_handle handle;
} file_source;

static exd_error *read_source(void *context, uint64_t offset, uint8_t *bytes, size_t *size) {
    file_source *source = context;
    exd_byte_range range = {
        .file = source->file, .handle = &source->handle, .offset = offset, .size = *size};
    range.bytes = bytes;
    exd_error *error = exd_read_ranges(&range, 1);
    *size = range.size;
    return error ? error : exd_cancel_poll(source->cancel);
}

/* Release the source's handle afterwards. */
static exd_byte_source bytes_of(file_source *source) {
    return (exd_byte_source){.size = source->file->status.size,
                             .has_cheap_reads = source->file->fs->has_cheap_reads,
                             .read = read_source,
                             .context = source};
}

/* ---- Fingerprints ---- */

enum { FIRST, POWER_OF_TWO, LAST };

static bool is_zero_or_power_of_two(uint64_t number) {
    return (number & (number - 1)) == 0;
}

static void add_to_fingerprint(exd_fingerprint *print, uint64_t record, uint64_t size,
                               uint32_t checksum) {
    print->sizes = exd_mix(print->sizes ^ size);
    if (record == 0) print->checksums[FIRST] = checksum;
    if (is_zero_or_power_of_two(record)) print->checksums[POWER_OF_TWO] = checksum;
    print->checksums[LAST] = checksum;
}

exd_error *exd_fingerprint_of_index(const exd_file *file, const exd_container *container,
                                    const exd_block_index *index, exd_cancel cancel,
                                    exd_fingerprint *out) {
    *out = (exd_fingerprint){0};
    if (index->count == 0) return NULL;
    size_t samples[] = {[FIRST] = 0, [LAST] = index->count - 1};
    for (size_t i = 0, start = 0; i < index->count; i++) {
        const uint64_t end = exd_bytes_before(index, i + 1);
        out->sizes = exd_mix(out->sizes ^ (end - start));
        start = end;
        if (is_zero_or_power_of_two(i)) samples[POWER_OF_TWO] = i;
    }
    file_source source = {.file = file, .cancel = cancel};
    const exd_byte_source bytes = bytes_of(&source);
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < EXD_COUNT_OF(samples); i++) {
        if (!exd_block_index_damage(index, samples[i]))
            error = container->read_checksum(&bytes, index, samples[i], &out->checksums[i]);
    }
    exd_file_release(file, &source.handle);
    return error;
}

uint64_t exd_fingerprint_append(uint64_t files, const exd_fingerprint *next) {
    uint64_t hash = exd_mix(files ^ next->sizes);
    for (size_t i = 0; i < EXD_COUNT_OF(next->checksums); i++)
        hash = exd_mix(hash ^ next->checksums[i]);
    return hash;
}

/* ---- Reading a file through ---- */

/* Takes the frame's damage. */
typedef exd_error *frame_visitor(exd_record_count *count, const exd_frame *frame,
                                 const exd_container *container, const exd_file *file);

static exd_error *add_to_extents(exd_record_count *count, uint64_t size) {
    const size_t extents = exd_array_count(&count->extents);
    exd_extent *last = extents > 0 ? &count->extents.items[extents - 1] : NULL;
    if (last && last->bytes < EXTENT_BYTES) {
        *last = (exd_extent){.end = last->end + 1, .bytes = last->bytes + size};
        return NULL;
    }
    return exd_array_push(&count->extents, (exd_extent){.end = count->total + 1, .bytes = size})
               ? NULL
               : exd_error_out_of_memory();
}

static exd_error *measure_frame(exd_record_count *count, const exd_frame *frame,
                                const exd_container *container, const exd_file *file) {
    (void)file;
    const uint64_t size =
        frame->damage ? (uint64_t)frame->damage->location.size : container->frame_size(frame);
    const uint32_t checksum = frame->damage ? 0 : container->frame_checksum(frame);
    add_to_fingerprint(&count->fingerprint, count->total, size, checksum);
    const bool is_good = !frame->damage;
    if (!is_good) exd_error_free(frame->damage);
    return add_to_extents(count, is_good ? size : 0);
}

static exd_error *index_frame(exd_record_count *count, const exd_frame *frame,
                              const exd_container *container, const exd_file *file) {
    return container->index_frame(&count->index, frame, file->status.size);
}

static EXD_INLINE exd_error *read_through(const exd_file *file, const exd_count_options *options,
                                          frame_visitor *visit, exd_record_count *count) {
    const exd_file_list list = {.files = file,
                                .count = 1,
                                .ranges = options->range,
                                .record_limit = SIZE_MAX,
                                .cancel = options->cancel};
    exd_sequential_reader *reader;
    exd_error *error = exd_sequential_open(list, &reader);
    while (!error) {
        exd_frame frame;
        bool has_frame;
        error = exd_sequential_next_frame(reader, &frame, &has_frame);
        if (!has_frame) break;
        if (frame.damage) {
            if (!count->first_damage) count->first_damage = exd_error_copy(frame.damage);
            exd_losses_add(&count->damaged, frame.damage);
        } else if (++count->good % RECORDS_PER_UPDATE == 0) {
            exd_progress_part_update(options->progress, exd_sequential_bytes_read(reader),
                                     count->good);
        }
        error = visit(count, &frame, exd_sequential_format(reader).container, file);
        count->total++;
    }
    exd_sequential_free(reader);
    return error;
}

exd_error *exd_count_sequential(const exd_file *file, const exd_count_options *options,
                                exd_record_count *out) {
    *out = (exd_record_count){0};
    return read_through(file, options, measure_frame, out);
}

/* ---- Indexes ---- */

static exd_error *index_records(const exd_file *file, const exd_container *container,
                                const exd_count_options *options, exd_record_count *out) {
    file_source source = {.file = file, .cancel = options->cancel};
    const exd_byte_source bytes = bytes_of(&source);
    bool is_whole;
    exd_error *error = container->build_index(&bytes, &out->index, &is_whole);
    exd_file_release(file, &source.handle);
    if (!error && is_whole) {
        out->total = out->good = out->index.count;
        error = exd_check_record_count(file, out->total);
    } else if (!error) {
        exd_block_index_clear(&out->index);
        error = read_through(file, options, index_frame, out);
    }
    exd_block_index_finish(&out->index);
    return error;
}

exd_error *exd_count_seekable(const exd_file *file, const exd_container *container,
                              const exd_file *index_file, const exd_count_options *options,
                              exd_record_count *out) {
    *out = (exd_record_count){0};
    if (!index_file->path) return index_records(file, container, options, out);

    exd_block_index loaded = {0};
    exd_error *error = exd_index_file_load(index_file, file, options->cancel, &loaded);
    if (!error) error = exd_check_record_count(file, loaded.count);
    const bool is_older = index_file->status.modified_ns < file->status.modified_ns;
    if (!error && (options->verifies_index || is_older)) {
        error = index_records(file, container, options, out);
        if (!error) error = exd_index_file_compare(index_file, file, &loaded, &out->index);
        exd_block_index_clear(&out->index);
    } else {
        out->good = loaded.count;
        out->needs_verifying = true;
    }
    /* The index file still knows each record of a region that has been damaged since. */
    out->index = loaded;
    out->total = loaded.count;
    return error;
}

exd_error *exd_verify_index(const exd_file *file, const exd_container *container,
                            const exd_file *index_file, const exd_block_index *loaded,
                            exd_cancel cancel) {
    exd_record_count found = {0};
    exd_error *error =
        index_records(file, container, &(exd_count_options){.cancel = cancel}, &found);
    if (!error) error = exd_index_file_compare(index_file, file, loaded, &found.index);
    exd_record_count_clear(&found);
    return error;
}

void exd_record_count_clear(exd_record_count *count) {
    exd_error_free(count->first_damage);
    exd_block_index_clear(&count->index);
    exd_array_clear(&count->extents);
    *count = (exd_record_count){0};
}
