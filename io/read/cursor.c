#include "io/read/cursor.h"

#include <inttypes.h>
#include <stdlib.h>

#include "io/format/index_file.h"
#include "io/read/random.h"
#include "io/read/selection.h"

static void drop_frame(exd_cursor *cursor) {
    if (cursor->frame.damage) exd_error_free(cursor->frame.damage);
    cursor->frame = (exd_frame){0};
}

static void close_reader(exd_cursor *cursor) {
    if (cursor->reader) cursor->bytes_read += exd_sequential_bytes_read(cursor->reader);
    exd_sequential_free(cursor->reader);
    cursor->reader = NULL;
}

static void leave_shard(exd_cursor *cursor) {
    drop_frame(cursor);
    exd_buffer_clear(&cursor->last_record);
    cursor->next = 0;
    cursor->has_ended = cursor->has_damage = false;
}

void exd_cursor_close(exd_cursor *cursor) {
    close_reader(cursor);
    leave_shard(cursor);
}

static void end_shard(exd_cursor *cursor) {
    cursor->has_ended = true;
    if (cursor->reader && !exd_sequential_has_more(cursor->reader)) close_reader(cursor);
}

static exd_error *open_reader(exd_cursor *cursor, size_t shard) {
    close_reader(cursor);
    const exd_file *file = cursor->set->shards[shard].file;
    const bool goes_on =
        exd_can_prefetch(cursor->prefetcher, file) && cursor->end > cursor->map.firsts[shard + 1];
    cursor->first_shard = shard;
    cursor->end_shard = 1 + (goes_on ? exd_record_map_find(cursor->map, cursor->end - 1) : shard);
    const exd_file_list list = {.files = file,
                                .count = cursor->end_shard - shard,
                                .record_limit = SIZE_MAX,
                                .cancel = cursor->cancel,
                                .refuses_change = true,
                                .bytes_before = cursor->bytes_read,
                                .prefetcher = cursor->prefetcher,
                                .priority = cursor->priority};
    return exd_sequential_open_unchecked(list, &cursor->reader);
}

static exd_error *open_shard_of(exd_cursor *cursor, uint64_t index) {
    const size_t shard = exd_record_map_find(cursor->map, index);
    const bool is_listed = cursor->reader && shard > cursor->shard && shard < cursor->end_shard;
    leave_shard(cursor);
    cursor->shard = shard;
    cursor->next = cursor->map.firsts[shard];
    exd_error *error =
        exd_file_list_check((exd_file_list){.files = cursor->set->shards[shard].file, .count = 1});
    if (error) return error;
    if (!is_listed) return open_reader(cursor, shard);
    while (cursor->first_shard + exd_sequential_file_number(cursor->reader) < shard)
        exd_sequential_skip_file(cursor->reader);
    return NULL;
}

/* The shard has `found` records, and was counted to have another number. */
static exd_error *count_error(const exd_cursor *cursor, uint64_t found) {
    const exd_shard *shard = &cursor->set->shards[cursor->shard];
    if (cursor->set->has_declared_counts) return exd_check_record_count(shard->file, found);
    if (!shard->scan->needs_verifying)
        return exd_file_change_error(shard->file, EXD_REWRITTEN, EXD_NOWHERE);
    return exd_index_misfit_error(exd_error_new(EXD_CORRUPT_FILE,
                                                "it counts %" PRIu64 " records, and not %" PRIu64,
                                                shard->scan->total, found),
                                  shard->index_file, shard->file);
}

/* Reads on from the shard's last record, since any more would be lost without a word. */
static exd_error *check_end(exd_cursor *cursor) {
    exd_span *record = &cursor->frame.record;
    if (!exd_buffer_append(&cursor->last_record, record->data, record->size))
        return exd_error_out_of_memory();
    *record = exd_buffer_span(&cursor->last_record);

    const uint64_t counted = exd_record_map_count(cursor->map, cursor->shard);
    uint64_t found = counted;
    exd_error *error = NULL;
    for (bool has_frame = true; !error && has_frame; found += has_frame) {
        exd_frame frame;
        error = exd_sequential_next_frame(cursor->reader, &frame, &has_frame);
        if (has_frame) exd_error_free(frame.damage);
    }
    end_shard(cursor);
    return error || found == counted ? error : count_error(cursor, found);
}

static exd_error *advance(exd_cursor *cursor) {
    drop_frame(cursor);
    const uint64_t index = cursor->next++;
    exd_frame frame;
    bool has_frame = false;
    exd_error *error =
        cursor->has_ended ? NULL : exd_sequential_next_frame(cursor->reader, &frame, &has_frame);
    if (error) return error;
    if (has_frame) {
        cursor->frame = frame;
        cursor->has_damage |= frame.damage != NULL;
        return cursor->next == cursor->map.firsts[cursor->shard + 1] ? check_end(cursor) : NULL;
    }
    end_shard(cursor);
    const exd_shard *shard = &cursor->set->shards[cursor->shard];
    const uint64_t record = index - cursor->map.firsts[cursor->shard];
    const bool is_claimed = cursor->set->has_declared_counts || shard->scan->needs_verifying;
    if (!is_claimed || !cursor->has_damage) return count_error(cursor, record);
    cursor->frame.damage = exd_shard_lost_record(shard, record);
    return NULL;
}

exd_error *exd_cursor_read(exd_cursor *cursor, uint64_t index, exd_frame *out) {
    const bool is_ahead = cursor->next > 0 && index + 1 >= cursor->next &&
                          index < cursor->map.firsts[cursor->shard + 1];
    exd_error *error = is_ahead ? NULL : open_shard_of(cursor, index);
    while (!error && cursor->next <= index) error = advance(cursor);
    if (error) {
        exd_cursor_close(cursor);
        return error;
    }
    *out = cursor->frame;
    if (out->damage) out->damage = exd_error_copy(out->damage);
    return NULL;
}

/* ---- Many records at once ---- */

/* The storage moves as it grows, so the frames point into it only at the end. */
static exd_error *read_sorted(exd_cursor *cursor, const int64_t *indices, const int64_t *positions,
                              size_t count, exd_frame *frames, exd_buffer *storage) {
    if (!exd_buffer_reserve(storage, 1)) return exd_account_error(storage->account);
    for (size_t i = 0; i < count; i++) {
        exd_frame *frame = &frames[positions[i]];
        exd_error *error = exd_cursor_read(cursor, (uint64_t)indices[positions[i]], frame);
        if (error) return error;
        if (!exd_buffer_append(storage, frame->record.data, frame->record.size))
            return exd_account_error(storage->account);
    }
    for (size_t i = 0, offset = 0; i < count; i++) {
        exd_span *record = &frames[positions[i]].record;
        record->data = storage->data + offset;
        offset += record->size;
    }
    return NULL;
}

exd_error *exd_cursor_fetch(exd_cursor *cursor, const int64_t *indices, size_t count,
                            exd_record_batch *batch) {
    int64_t *positions = exd_sort_positions(indices, count);
    exd_frame *frames = calloc(count + 1, sizeof *frames);
    exd_error *error = positions && frames
                           ? read_sorted(cursor, indices, positions, count, frames, &batch->storage)
                           : exd_error_out_of_memory();
    if (frames) error = exd_record_list_add_frames(&batch->list, frames, count, error);
    free(frames);
    free(positions);
    return error;
}
