#include "container/index.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/size.h"
#include "base/text.h"
#include "codec/integer_text.h"
#include "tfrecord/frame.h"

static bool set_capacity(exd_block_index *index, size_t capacity) {
    uint64_t *ends = reallocarray(index->ends, capacity, sizeof *ends);
    if (!ends) return false;
    index->ends = ends;
    index->capacity = capacity;
    return true;
}

exd_error *exd_block_index_add(exd_block_index *index, uint64_t size) {
    if (index->count == index->capacity && !set_capacity(index, index->count * 3 / 2 + 64))
        return exd_error_out_of_memory();
    index->ends[index->count] = exd_block_start(index, index->count) + size;
    index->count++;
    return NULL;
}

static size_t boundary_count(const exd_block_index *index) {
    return exd_array_count(&index->boundaries);
}

exd_error *exd_block_index_begin_block(exd_block_index *index, uint64_t offset, uint64_t end) {
    if (!exd_array_reserve(&index->boundaries, 2)) return exd_error_out_of_memory();
    const size_t count = exd_size_max(boundary_count(index), 1);
    exd_block_boundary *start = &index->boundaries.items[count - 1];
    start[0] = (exd_block_boundary){
        .offset = offset, .records = index->count, .bytes = count > 1 ? start->bytes : 0};
    start[1] = start[0];
    start[1].offset = end;
    exd_array_set_count(&index->boundaries, count + 1);
    return NULL;
}

/* A footer may claim any size, so the sum is kept far from overflowing, even over many files. */
void exd_block_index_add_records(exd_block_index *index, size_t count, uint64_t bytes) {
    const uint64_t most = UINT64_C(1) << 44;
    exd_block_boundary *end = &index->boundaries.items[boundary_count(index) - 1];
    end->records = index->count += count;
    end->bytes += count + exd_size_min(bytes, most - exd_size_min(end->bytes, most));
}

/* The boundary that starts the block of a record below the count. */
static const exd_block_boundary *find_boundary(const exd_block_index *index, size_t record) {
    const exd_block_boundary *boundaries = index->boundaries.items;
    size_t low = 0, high = boundary_count(index) - 1;
    /* ArrayRecord gives every block but the last the same number of records. */
    const size_t guess = high == index->count ? record : record / boundaries[1].records;
    if (guess < high && boundaries[guess].records <= record &&
        record < boundaries[guess + 1].records) {
        return &boundaries[guess];
    }
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(boundaries[middle].records <= record ? &low : &high) = middle;
    }
    return &boundaries[low];
}

exd_block_extent exd_block_of(const exd_block_index *index, size_t record) {
    if (index->ends) {
        const uint64_t start = exd_block_start(index, record);
        return (exd_block_extent){
            .offset = start, .size = index->ends[record] - start, .first = record, .count = 1};
    }
    const exd_block_boundary *start = find_boundary(index, record), *end = start + 1;
    return (exd_block_extent){.offset = start->offset,
                              .size = end->offset - start->offset,
                              .first = start->records,
                              .count = end->records - start->records};
}

uint64_t exd_bytes_before(const exd_block_index *index, size_t record) {
    if (index->ends || record == 0) return exd_block_start(index, record);
    const exd_block_boundary *start = find_boundary(index, record - 1), *end = start + 1;
    __extension__ const unsigned __int128 bytes = end->bytes - start->bytes;
    return start->bytes +
           (uint64_t)(bytes * (record - start->records) / (end->records - start->records));
}

bool exd_block_index_is_coarse(const exd_block_index *index) {
    enum { MOST_FINE_RECORDS = 16, MOST_FINE_BYTES = 64 << 10 };
    if (boundary_count(index) == 0) return false;
    const size_t blocks = boundary_count(index) - 1;
    return index->count / blocks > MOST_FINE_RECORDS &&
           exd_bytes_before(index, index->count) / blocks > MOST_FINE_BYTES;
}

exd_error *exd_block_index_keep_damage(exd_block_index *index, exd_error *damage) {
    if (exd_array_push(&index->damage, damage)) return NULL;
    return exd_error_first(exd_error_out_of_memory(), damage);
}

void exd_block_index_finish(exd_block_index *index) {
    if (index->ends) set_capacity(index, index->count);
}

void exd_block_index_clear(exd_block_index *index) {
    for (size_t i = 0; i < exd_array_count(&index->damage); i++)
        exd_error_free(index->damage.items[i]);
    exd_array_clear(&index->damage);
    exd_array_clear(&index->boundaries);
    free(index->ends);
    *index = (exd_block_index){0};
}

static int compare_record(const void *wanted, const void *entry) {
    const size_t a = *(const size_t *)wanted,
                 b = (size_t)(*(exd_error *const *)entry)->location.record;
    return (a > b) - (a < b);
}

const exd_error *exd_block_index_damage(const exd_block_index *index, size_t record) {
    if (exd_array_count(&index->damage) == 0) return NULL;
    exd_error *const *found = bsearch(&record, index->damage.items, exd_array_count(&index->damage),
                                      sizeof *found, compare_record);
    return found ? *found : NULL;
}

size_t exd_block_index_first_mismatch(const exd_block_index *found, const exd_block_index *given) {
    for (size_t i = 0, j = 0; i < found->count; i++) {
        if (exd_block_index_damage(found, i)) continue;
        while (j < given->count && given->ends[j] < found->ends[i]) j++;
        if (j == given->count || given->ends[j] != found->ends[i] ||
            exd_block_start(given, j) != exd_block_start(found, i)) {
            return i;
        }
    }
    return found->count;
}

/* ---- Text ---- */

static exd_error *refuse_line(const exd_index_reader *reader) {
    return exd_error_new(EXD_CORRUPT_FILE, "its line %" PRIu64 " is not an offset and a size",
                         reader->lines + 1);
}

static exd_error *take_entry(const exd_index_reader *reader) {
    const uint64_t offset = reader->numbers[0], size = reader->numbers[1];
    const uint64_t expected = exd_block_start(reader->index, reader->index->count);
    if (offset != expected) {
        return exd_error_new(EXD_CORRUPT_FILE,
                             "its line %" PRIu64 " has the offset %" PRIu64 " in place of %" PRIu64,
                             reader->lines + 1, offset, expected);
    }
    if (size < EXD_FRAME_OVERHEAD || size > EXD_MAX_RECORD_BYTES + EXD_FRAME_OVERHEAD) {
        return exd_error_new(EXD_CORRUPT_FILE,
                             "its line %" PRIu64 " has a size of %" PRIu64 ", which no record has",
                             reader->lines + 1, size);
    }
    if (size > reader->file_size - offset) {
        return exd_error_new(EXD_CORRUPT_FILE,
                             "the record on its line %" PRIu64 " ends beyond the file's %s",
                             reader->lines + 1, exd_count_text(reader->file_size, "byte").text);
    }
    return exd_block_index_add(reader->index, size);
}

static exd_error *end_line(exd_index_reader *reader) {
    exd_error *error = NULL;
    if (reader->number_count > 0)
        error = reader->number_count == 2 ? take_entry(reader) : refuse_line(reader);
    *reader = (exd_index_reader){
        .index = reader->index, .file_size = reader->file_size, .lines = reader->lines + 1};
    return error;
}

exd_error *exd_index_reader_feed(exd_index_reader *reader, exd_span text) {
    if (reader->lines == 0) text = exd_without_byte_order_mark(text);
    for (size_t i = 0; i < text.size; i++) {
        const unsigned digit = text.data[i] - (unsigned)'0';
        if (digit <= 9) {
            if (!reader->is_in_number && reader->number_count++ == 2) return refuse_line(reader);
            uint64_t *number = &reader->numbers[reader->number_count - 1];
            *number = exd_size_add(exd_size_mul(*number, 10), digit);
        } else if (text.data[i] == '\n') {
            exd_error *error = end_line(reader);
            if (error) return error;
        } else if (!exd_is_one_of(text.data[i], " \t\r")) {
            return refuse_line(reader);
        }
        reader->is_in_number = digit <= 9;
    }
    return NULL;
}

exd_error *exd_index_reader_finish(exd_index_reader *reader) {
    exd_error *error = end_line(reader);
    const uint64_t end = exd_block_start(reader->index, reader->index->count);
    if (error || end == reader->file_size) return error;
    return exd_error_new(EXD_CORRUPT_FILE, "it covers %" PRIu64 " of the file's %s", end,
                         exd_count_text(reader->file_size, "byte").text);
}

char *exd_index_line(char *out, const exd_block_index *index, size_t record) {
    const uint64_t start = exd_block_start(index, record);
    out = exd_integer_text(out, (int64_t)start);
    *out++ = ' ';
    out = exd_integer_text(out, (int64_t)(index->ends[record] - start));
    *out++ = '\n';
    return out;
}
