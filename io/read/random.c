/* The records are sorted by index, so that each file is visited once and neighbours are read
 * together. A block whose records are all wanted is read straight to where the decoder finds them,
 * and verified there. Any other is read to scratch memory, and its wanted records are copied out.
 */
#include "io/read/random.h"

#include <stdlib.h>

#include "base/index_sort.h"

/* A smaller block is decoded again so quickly that it is not worth a place in the cache. */
#define LEAST_CACHED_BYTES (8 * EXD_KIB)
/* No more ranges are read at once after those for scratch memory have come to this. */
#define SCRATCH_BYTES (64 * EXD_MIB)

/* A record to read, and its position in the batch. */
typedef exd_placed_index wanted;

/* The records that one range holds. */
typedef struct range_contents {
    size_t file;
    const wanted *begin, *end;
    bool is_scratch; /* It is read to scratch memory, and not to the batch. */
} range_contents;

typedef struct fetch {
    exd_shard_set *set;
    exd_record_map map;
    exd_cancel cancel;
    exd_frame *frames; /* By position. Until it is read, a frame has the size of its block. */
    size_t range_count;
    exd_byte_range *ranges;
    range_contents *contents;

    /* For blocks that need decoding. */
    exd_arena *copies;
    exd_buffer scratch;
    exd_block_decoder decoder;
    exd_cached_block *spare; /* What the next block is decoded into, or NULL. */
} fetch;

/* ---- The records of a decoded block ---- */

/* The wanted records of one block. */
typedef struct wanted_block {
    const exd_shard *shard;
    exd_block_extent extent;
    uint64_t first; /* The index of its first record, in the set. */
    const wanted *begin, *end;
} wanted_block;

static wanted_block block_at(const fetch *self, size_t number, const wanted *item,
                             const wanted *end) {
    wanted_block block = {.shard = &self->set->shards[number], .begin = item, .end = item + 1};
    block.extent = exd_block_of(&block.shard->scan->index, item->index - self->map.firsts[number]);
    block.first = self->map.firsts[number] + block.extent.first;
    while (block.end < end && block.end->index < block.first + block.extent.count) block.end++;
    return block;
}

static exd_origin origin_of(const wanted_block *block, const wanted *item) {
    return (exd_origin){.file = block->shard->file->path,
                        .record = (int64_t)(block->extent.first + (item->index - block->first)),
                        .offset = (int64_t)block->extent.offset};
}

static bool is_partly_wanted(const wanted_block *block) {
    return (size_t)(block->end - block->begin) < block->extent.count;
}

static exd_error *take_records(const fetch *self, const wanted_block *block,
                               const exd_decoded_block *decoded) {
    const bool are_in_batch = exd_decoded_block_borrows(decoded) && !is_partly_wanted(block);
    for (const wanted *item = block->begin; item < block->end; item++) {
        exd_frame *frame = &self->frames[item->position];
        *frame = exd_decoded_frame(decoded, item->index - block->first, origin_of(block, item));
        if (frame->damage || are_in_batch) continue;
        frame->record = exd_arena_copy(self->copies, frame->record);
        if (!frame->record.data) return exd_account_error(self->copies->account);
    }
    return NULL;
}

/* Reading in order has no more use for a block after its last record. */
static bool is_worth_keeping(const wanted_block *block, const exd_decoded_block *decoded) {
    return is_partly_wanted(block) &&
           block->end[-1].index + 1 < block->first + block->extent.count &&
           exd_size_max(block->extent.size, decoded->bytes.size) >= LEAST_CACHED_BYTES;
}

/* Takes the entry, which is then either in the cache or the spare. */
static exd_error *use_decoded(fetch *self, const wanted_block *block, exd_cached_block *entry) {
    exd_error *error = take_records(self, block, &entry->block);
    if (is_worth_keeping(block, &entry->block) && exd_decoded_block_own(&entry->block)) {
        exd_block_cache_put(&self->set->blocks, block->first, entry);
    } else {
        if (self->spare) exd_cached_block_free(self->spare);
        self->spare = entry;
    }
    return error;
}

/* ---- Planning the ranges ---- */

/* Adds a block to the latest range if that is `open` and near, or else begins another. Returns the
 * range that has it. The contents are copied member by member, since a wider load of what the
 * caller has just stored would stall. */
static EXD_INLINE exd_byte_range *add_to_range(fetch *self, exd_byte_range *open, uint64_t start,
                                               uint64_t end, const range_contents *block) {
    exd_shard *shard = &self->set->shards[block->file];
    const exd_fs *fs = shard->file->fs;
    if (!open || start > open->offset + open->size + fs->join_gap ||
        open->size >= fs->block_bytes) {
        self->contents[self->range_count] = (range_contents){
            .file = block->file, .begin = block->begin, .is_scratch = block->is_scratch};
        open = &self->ranges[self->range_count++];
        *open = (exd_byte_range){
            .file = shard->file, .handle = &shard->handle, .offset = start, .checks_change = true};
    }
    open->size = end - open->offset;
    self->contents[self->range_count - 1].end = block->end;
    return open;
}

/* Plans the ranges of some records of a shard whose blocks are each one record. */
static void plan_records(fetch *self, size_t number, const wanted *item, const wanted *end) {
    const exd_shard *shard = &self->set->shards[number];
    const exd_block_index *index = &shard->scan->index;
    for (exd_byte_range *open = NULL; item < end; item++) {
        const size_t record = item->index - self->map.firsts[number];
        const uint64_t start = exd_block_start(index, record);
        const exd_error *known = exd_block_index_damage(index, record);
        self->frames[item->position] = (exd_frame){.record.size = index->ends[record] - start,
                                                   .origin = {.file = shard->file->path,
                                                              .record = (int64_t)record,
                                                              .offset = (int64_t)start},
                                                   .damage = known ? exd_error_copy(known) : NULL};
        const range_contents contents = {.file = number, .begin = item, .end = item + 1};
        open = known ? NULL : add_to_range(self, open, start, index->ends[record], &contents);
    }
}

/* For a block of one record, which may be wanted several times. */
static void blame_records(const fetch *self, const wanted_block *block, const exd_error *known) {
    for (const wanted *item = block->begin; item < block->end; item++) {
        self->frames[item->position] =
            (exd_frame){.origin = origin_of(block, item), .damage = exd_error_copy(known)};
    }
}

/* The same for a shard whose blocks need decoding. Those in the cache are not read. */
static exd_error *plan_blocks(fetch *self, size_t number, const wanted *item, const wanted *end) {
    exd_error *error = NULL;
    for (exd_byte_range *open = NULL; !error && item < end;) {
        const wanted_block block = block_at(self, number, item, end);
        const exd_block_extent *extent = &block.extent;
        const exd_error *known = exd_block_index_damage(&block.shard->scan->index, extent->first);
        exd_cached_block *cached =
            extent->count > 1 ? exd_block_cache_take(&self->set->blocks, block.first) : NULL;
        if (known) blame_records(self, &block, known);
        if (cached) error = use_decoded(self, &block, cached);
        const range_contents contents = {.file = number,
                                         .begin = item,
                                         .end = block.end,
                                         .is_scratch = is_partly_wanted(&block)};
        if (open && self->contents[self->range_count - 1].is_scratch != contents.is_scratch)
            open = NULL;
        open = known || cached ? NULL
                               : add_to_range(self, open, extent->offset,
                                              extent->offset + extent->size, &contents);
        item = block.end;
    }
    return error;
}

/* Returns the first item whose index is at least `index`, or else the end. There is an item. */
static const wanted *skip_below(const wanted *item, const wanted *end, uint64_t index) {
    if (end[-1].index < index) return end;
    while (item->index < index) item++;
    return item;
}

/* For records that are all in one shard. */
static exd_error *plan_shard(fetch *self, size_t number, const wanted *item, const wanted *end) {
    const exd_record_count *scan;
    exd_error *error = exd_shard_set_scan(self->set, number, &scan);
    if (error) return error;
    const exd_shard *shard = &self->set->shards[number];
    const uint64_t first = self->map.firsts[number];
    for (; end > item && end[-1].index - first >= scan->index.count; end--)
        self->frames[end[-1].position] =
            (exd_frame){.damage = exd_shard_lost_record(shard, end[-1].index - first)};
    if (shard->format.container->decode_block) return plan_blocks(self, number, item, end);
    plan_records(self, number, item, end);
    return NULL;
}

static exd_error *plan_ranges(fetch *self, const wanted *item, const wanted *end) {
    exd_error *error = exd_shard_set_map(self->set, &self->map);
    while (!error && item < end) {
        const size_t number = exd_record_map_find(self->map, item->index);
        const wanted *next = skip_below(item, end, self->map.firsts[number + 1]);
        error = plan_shard(self, number, item, next);
        item = next;
    }
    return error;
}

/* Gives space in an empty buffer to those of the ranges that are read to scratch memory, or to the
 * others. */
static bool allocate_ranges(const fetch *self, size_t first, size_t end, bool is_scratch,
                            exd_buffer *space) {
    size_t total = 0;
    for (size_t i = first; i < end; i++) {
        if (self->contents[i].is_scratch == is_scratch)
            total = exd_size_add(total, self->ranges[i].size);
    }
    if (total == 0) return true;
    if (!exd_buffer_set_capacity(space, total)) return false;
    for (size_t i = first; i < end; i++) {
        if (self->contents[i].is_scratch != is_scratch) continue;
        self->ranges[i].bytes = exd_buffer_end(space);
        space->size += self->ranges[i].size;
    }
    return true;
}

/* ---- Reading them ---- */

/* A record that fails where an index file puts it may be damaged, or the index may be stale. */
static exd_error *verify_index_once(const fetch *self, size_t file) {
    exd_shard *shard = &self->set->shards[file];
    if (shard->is_index_verified) return NULL;
    exd_error *error = exd_verify_index(shard->file, shard->format.container, shard->index_file,
                                        &shard->scan->index, self->cancel);
    shard->is_index_verified = !error;
    return error;
}

/* In a file that has changed, even a record with good checksums may be the wrong record. */
static bool holds(const exd_byte_range *range, uint64_t offset, uint64_t size) {
    return !range->change && offset - range->offset + size <= range->size;
}

/* This is a failure and not damage, since skipping it would lose every record of the file. */
static exd_error *explain_change(const exd_byte_range *range, exd_origin origin) {
    return exd_file_change_error(range->file, range->change ? range->change : EXD_CUT_SHORT,
                                 exd_origin_location(origin));
}

static exd_error *verify_range(const fetch *self, size_t number) {
    const exd_byte_range *range = &self->ranges[number];
    const range_contents *contents = &self->contents[number];
    const exd_container *container = self->set->shards[contents->file].format.container;
    bool are_good = true;
    for (const wanted *item = contents->begin; item < contents->end; item++) {
        exd_frame *frame = &self->frames[item->position];
        const uint64_t offset = (uint64_t)frame->origin.offset;
        if (EXD_UNLIKELY(!holds(range, offset, frame->record.size)))
            return explain_change(range, frame->origin);
        const exd_span bytes = {range->bytes + (offset - range->offset), frame->record.size};
        *frame = container->read_block(bytes, frame->origin);
        are_good = are_good && !frame->damage;
    }
    return are_good ? NULL : verify_index_once(self, contents->file);
}

static exd_error *decode_block(fetch *self, const exd_byte_range *range,
                               const wanted_block *block) {
    const exd_block_extent *extent = &block->extent;
    if (EXD_UNLIKELY(!holds(range, extent->offset, extent->size)))
        return explain_change(range, origin_of(block, block->begin));
    if (!self->spare) self->spare = exd_block_cache_take(&self->set->blocks, EXD_SPARE_BLOCK);
    if (!self->spare) self->spare = calloc(1, sizeof *self->spare);
    exd_cached_block *entry = self->spare;
    if (!entry) return exd_error_out_of_memory();
    const exd_stored_block stored = {.file = range->file->path,
                                     .extent = *extent,
                                     .bytes = range->bytes + (extent->offset - range->offset),
                                     .is_lasting = !is_partly_wanted(block)};
    exd_error *error =
        block->shard->format.container->decode_block(&self->decoder, &stored, &entry->block);
    if (error) return error;
    self->spare = NULL;
    return use_decoded(self, block, entry);
}

static exd_error *decode_range(fetch *self, size_t number) {
    const range_contents *contents = &self->contents[number];
    exd_error *error = NULL;
    for (const wanted *item = contents->begin; !error && item < contents->end;) {
        const wanted_block block = block_at(self, contents->file, item, contents->end);
        error = decode_block(self, &self->ranges[number], &block);
        item = block.end;
    }
    return error;
}

/* Returns the end of the ranges from `first` that one call should read. */
static size_t end_of_call(const fetch *self, const exd_fs *fs, size_t first, size_t end) {
    size_t bytes = 0, scratch_bytes = 0;
    for (; first < end && bytes < fs->bytes_per_call && scratch_bytes < SCRATCH_BYTES; first++) {
        bytes += self->ranges[first].size;
        if (self->contents[first].is_scratch) scratch_bytes += self->ranges[first].size;
    }
    return first;
}

/* The ranges from `first` to `end`, which are on one file system. */
static exd_error *read_from_fs(fetch *self, const exd_fs *fs, size_t first, size_t end) {
    if (fs->prefetch) fs->prefetch(self->ranges + first, end - first);
    exd_error *error = NULL;
    while (!error && first < end) {
        const size_t next = end_of_call(self, fs, first, end);
        self->scratch.size = 0;
        if (!allocate_ranges(self, first, next, true, &self->scratch))
            return exd_account_error(self->scratch.account);
        error = fs->read_ranges(fs->self, self->ranges + first, next - first);
        for (; !error && first < next; first++) {
            const exd_shard *shard = &self->set->shards[self->contents[first].file];
            error = shard->format.container->decode_block ? decode_range(self, first)
                                                          : verify_range(self, first);
        }
        if (!error) error = exd_cancel_poll(self->cancel);
    }
    return error;
}

static exd_error *read_ranges(fetch *self, exd_buffer *storage) {
    if (!allocate_ranges(self, 0, self->range_count, false, storage))
        return exd_account_error(storage->account);
    exd_error *error = NULL;
    for (size_t first = 0, end = 0; !error && first < self->range_count; first = end) {
        const exd_fs *fs = self->ranges[first].file->fs;
        while (end < self->range_count && self->ranges[end].file->fs == fs) end++;
        error = read_from_fs(self, fs, first, end);
    }
    return error;
}

exd_error *exd_fetch(exd_shard_set *set, const int64_t *indices, size_t count,
                     exd_record_batch *batch) {
    _Alignas(EXD_ARENA_ALIGNMENT) uint8_t space[EXD_KIB]; /* A few records need no more. */
    exd_arena scratch = {
        .account = batch->storage.account, .next = space, .available = sizeof space};
    wanted *items = exd_arena_alloc(&scratch, count, 2 * sizeof *items);
    fetch self = {
        .set = set,
        .cancel = exd_cancel_of(set->files.io),
        .frames = exd_arena_alloc(&scratch, count, sizeof *self.frames),
        .ranges = exd_arena_alloc(&scratch, count, sizeof *self.ranges),
        .contents = exd_arena_alloc(&scratch, count, sizeof *self.contents),
        .copies = &batch->decoded,
        .scratch.account = scratch.account,
        .decoder = exd_block_decoder_of(scratch.account),
    };
    exd_error *error;
    if (items && self.frames && self.ranges && self.contents) {
        for (size_t i = 0; i < count; i++) {
            items[i] = (wanted){.index = (uint64_t)indices[i], .position = i};
            self.frames[i].damage = NULL; /* A failure may leave the rest of a frame unset. */
        }
        const wanted *sorted = exd_sort_indices(items, items + count, count);
        error = plan_ranges(&self, sorted, sorted + count);
        if (!error) error = read_ranges(&self, &batch->storage);
        error = exd_record_list_add_frames(&batch->list, self.frames, count, error);
    } else {
        error = exd_account_error(scratch.account);
    }
    if (self.spare) exd_block_cache_put(&set->blocks, EXD_SPARE_BLOCK, self.spare);
    exd_block_decoder_clear(&self.decoder);
    exd_buffer_clear(&self.scratch);
    exd_arena_clear(&scratch);
    return error;
}
