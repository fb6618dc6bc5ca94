/* The records are sorted by index, so that each file is visited once and neighbours are read
 * together. They are read straight to where the decoder finds them, and verified there. */
#include "io/read/random.h"

/* A record to read, and its position in the batch. */
typedef struct wanted {
    uint64_t index;
    size_t position;
} wanted;

/* The records that one range holds. */
typedef struct range_contents {
    size_t file;
    const wanted *begin, *end;
} range_contents;

typedef struct fetch {
    exd_shard_set *set;
    exd_record_map map;
    exd_cancel cancel;
    exd_frame *frames; /* By position. Until it is read, a frame has the size of its block. */
    size_t range_count;
    exd_byte_range *ranges;
    range_contents *contents;
} fetch;

/* ---- Planning the ranges ---- */

/* A radix sort, since qsort() would take as long as decoding a small record does. */
static const wanted *sort(wanted *items, wanted *spare, size_t count) {
    uint64_t all_bits = 0;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        all_bits |= items[i].index;
        is_sorted = is_sorted && (i == 0 || items[i - 1].index <= items[i].index);
    }
    for (unsigned shift = 0; !is_sorted && shift < 64 && all_bits >> shift; shift += 8) {
        size_t starts[256 + 1] = {0};
        for (size_t i = 0; i < count; i++) starts[(items[i].index >> shift & 255) + 1]++;
        for (size_t digit = 1; digit < 256; digit++) starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[items[i].index >> shift & 255]++] = items[i];
        wanted *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}

/* Plans the ranges of the records that start at `item` and are in one shard. Returns their end. */
static const wanted *plan_shard(fetch *self, size_t number, const exd_block_index *index,
                                const wanted *item, const wanted *end) {
    exd_shard *shard = &self->set->shards[number];
    const exd_fs *fs = shard->file->fs;
    exd_byte_range *range = NULL;
    for (; item < end && item->index < self->map.firsts[number + 1]; item++) {
        const size_t record = item->index - self->map.firsts[number];
        exd_frame *frame = &self->frames[item->position];
        if (record >= index->count) {
            *frame = (exd_frame){.damage = exd_shard_lost_record(shard, record)};
            continue;
        }
        const uint64_t start = exd_block_start(index, record);
        *frame = (exd_frame){.record.size = index->ends[record] - start,
                             .origin = {.file = shard->file->path,
                                        .record = (int64_t)record,
                                        .offset = (int64_t)start}};
        const exd_error *known = exd_block_index_damage(index, record);
        if (known) {
            frame->damage = exd_error_copy(known);
            range = NULL;
            continue;
        }
        if (!range || start > range->offset + range->size + fs->join_gap ||
            range->size >= fs->block_bytes) {
            self->contents[self->range_count] = (range_contents){.file = number, .begin = item};
            range = &self->ranges[self->range_count++];
            *range = (exd_byte_range){.file = shard->file,
                                      .handle = &shard->handle,
                                      .offset = start,
                                      .checks_change = true};
        }
        range->size = index->ends[record] - range->offset;
        self->contents[self->range_count - 1].end = item + 1;
    }
    return item;
}

static exd_error *plan_ranges(fetch *self, const wanted *item, const wanted *end) {
    exd_error *error = exd_shard_set_map(self->set, &self->map);
    while (!error && item < end) {
        const size_t number = exd_record_map_find(self->map, item->index);
        const exd_record_count *scan;
        error = exd_shard_set_scan(self->set, number, &scan);
        if (!error) item = plan_shard(self, number, &scan->index, item, end);
    }
    for (; item < end; item++) self->frames[item->position] = (exd_frame){0};
    return error;
}

static bool allocate_ranges(const fetch *self, exd_buffer *storage) {
    size_t total = 1;
    for (size_t i = 0; i < self->range_count; i++)
        total = exd_size_add(total, self->ranges[i].size);
    if (!exd_buffer_set_capacity(storage, total)) return false;
    for (size_t i = 0; i < self->range_count; i++) {
        self->ranges[i].bytes = exd_buffer_end(storage);
        storage->size += self->ranges[i].size;
    }
    return true;
}

/* ---- Reading them ---- */

/* A record that fails where an index file puts it may be damaged, or the index may be stale. */
static exd_error *verify_index_once(const fetch *self, size_t file) {
    exd_shard *shard = &self->set->shards[file];
    if (shard->is_index_verified) return NULL;
    exd_error *error = exd_verify_index(shard->file, shard->format.container, &shard->index_file,
                                        &shard->scan->index, self->cancel);
    shard->is_index_verified = !error;
    return error;
}

/* In a file that has changed, even a record with good checksums may be the wrong record. */
static exd_error *verify_range(const fetch *self, size_t number) {
    const exd_byte_range *range = &self->ranges[number];
    const range_contents *contents = &self->contents[number];
    const exd_container *container = self->set->shards[contents->file].format.container;
    bool are_good = true;
    for (const wanted *item = contents->begin; item < contents->end; item++) {
        exd_frame *frame = &self->frames[item->position];
        const size_t at = (size_t)frame->origin.offset - range->offset;
        if (EXD_LIKELY(!range->change && at + frame->record.size <= range->size)) {
            *frame = container->read_block((exd_span){range->bytes + at, frame->record.size},
                                           frame->origin);
        } else {
            frame->damage =
                exd_file_change_error(range->file, range->change ? range->change : EXD_CUT_SHORT,
                                      exd_origin_location(frame->origin));
        }
        are_good = are_good && !frame->damage;
    }
    return are_good || range->change ? NULL : verify_index_once(self, contents->file);
}

/* The ranges from `first` to `end`, which are on one file system. */
static exd_error *read_from_fs(const fetch *self, const exd_fs *fs, size_t first, size_t end) {
    if (fs->prefetch) fs->prefetch(self->ranges + first, end - first);
    exd_error *error = NULL;
    while (!error && first < end) {
        size_t count = 0;
        for (size_t bytes = 0; first + count < end && bytes < fs->bytes_per_call; count++)
            bytes += self->ranges[first + count].size;
        error = fs->read_ranges(fs->self, self->ranges + first, count);
        for (; !error && count > 0; count--) error = verify_range(self, first++);
        if (!error) error = exd_cancel_poll(self->cancel);
    }
    return error;
}

static exd_error *read_ranges(const fetch *self) {
    exd_error *error = NULL;
    for (size_t first = 0, end = 0; !error && first < self->range_count; first = end) {
        const exd_fs *fs = self->ranges[first].file->fs;
        while (end < self->range_count && self->ranges[end].file->fs == fs) end++;
        error = read_from_fs(self, fs, first, end);
    }
    return error;
}

/* Takes every frame's damage, even if `error` is set already. */
static exd_error *list_frames(const exd_frame *frames, size_t count, exd_record_list *list,
                              exd_error *error) {
    for (size_t i = 0; i < count; i++) {
        error = error ? exd_error_first(error, frames[i].damage)
                      : exd_record_list_add_frame(list, &frames[i]);
    }
    return error;
}

exd_error *exd_fetch(exd_shard_set *set, const int64_t *indices, size_t count,
                     exd_record_batch *batch) {
    exd_arena scratch = {.account = batch->storage.account};
    wanted *items = exd_arena_alloc(&scratch, count, 2 * sizeof *items);
    fetch self = {
        .set = set,
        .cancel = exd_cancel_of(set->files.io),
        .frames = exd_arena_alloc(&scratch, count, sizeof *self.frames),
        .ranges = exd_arena_alloc(&scratch, count, sizeof *self.ranges),
        .contents = exd_arena_alloc(&scratch, count, sizeof *self.contents),
    };
    exd_error *error;
    if (items && self.frames && self.ranges && self.contents) {
        for (size_t i = 0; i < count; i++)
            items[i] = (wanted){.index = (uint64_t)indices[i], .position = i};
        const wanted *sorted = sort(items, items + count, count);
        error = plan_ranges(&self, sorted, sorted + count);
        if (!error) {
            error = allocate_ranges(&self, &batch->storage) ? read_ranges(&self)
                                                            : exd_account_error(scratch.account);
        }
        error = list_frames(self.frames, count, &batch->list, error);
    } else {
        error = exd_account_error(scratch.account);
    }
    exd_arena_clear(&scratch);
    return error;
}
