/* A "place" is a record's position when the dataset is sorted as the files are. Stripes and ranges
 * are made of places, so that a view in any order is still read forward. */
#include "io/loader/block_order.h"

#include <stdlib.h>

enum {
    MOST_STRIPE_BYTES = 4 << 20,
    LEAST_STRIPE_BYTES = 64 << 10,
    LEAST_STRIPES = 32, /* A small dataset has shorter stripes, so that it is mixed as well. */
    LOOKAHEAD = 32,     /* A view locates neighbouring records faster together. */
};

/* Consecutive stripes of a rank's range. */
typedef struct lane {
    size_t stripe;       /* The position of the current one in the permutation. */
    uint64_t place, end; /* What remains of it. */
    size_t shard;        /* That of the latest record. */
    size_t next, count;  /* Of the records that have been located. */
    int64_t indices[LOOKAHEAD], located[LOOKAHEAD];
} lane;

struct exd_block_order {
    exd_block_options options;
    exd_shard_set *set;
    exd_record_map map;
    uint64_t total;
    const int64_t *sorted; /* The index at each place; NULL if they are the same. */
    bool cuts_files;
    EXD_ARRAY(uint64_t) stripe_starts; /* Each stripe's first place, and then the total. */

    exd_permutation permutation; /* Of the stripes. */
    exd_prng prng;
    lane *lanes;
    /* A binary tree of the records that are left, whose leaves are the lanes. The root is at 1. */
    uint64_t *left;
    size_t leaf_count;
};

bool exd_cuts_files(const exd_shard_set *set, exd_order order) {
    bool stays_whole = order.keeps_tfds_whole;
    for (size_t i = 0; stays_whole && i < set->files.count; i++)
        stays_whole = set->files.files[i].expected_records >= 0;
    return !set->unseekable && !stays_whole;
}

/* ---- The sizes of records ---- */

/* A shard may have fewer records than it is declared to. */
static uint64_t bytes_before(const exd_shard *shard, uint64_t record) {
    const exd_block_index *index = &shard->scan->index;
    return exd_bytes_before(index, exd_size_min(record, index->count));
}

static uint64_t mean_size_near(const exd_record_count *scan, uint64_t record) {
    const exd_extent *extents = scan->extents.items;
    size_t low = 0, high = exd_array_count(&scan->extents) - 1;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (extents[middle].end <= record) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return extents[low].bytes / (extents[low].end - (low > 0 ? extents[low - 1].end : 0));
}

/* A shuffle may not depend on whether a shard happens to have been scanned. */
static uint64_t record_size(const exd_block_order *self, size_t number, uint64_t located) {
    const exd_shard *shard = &self->set->shards[number];
    const uint64_t record = located - self->map.firsts[number];
    if (self->set->unseekable) return mean_size_near(shard->scan, record);
    if (self->options.order.shuffles ? self->cuts_files : shard->scan != NULL)
        return bytes_before(shard, record + 1) - bytes_before(shard, record);
    return shard->file->status.size / exd_record_map_count(self->map, number);
}

/* ---- Cutting the stripes ---- */

static uint64_t located_at(const exd_block_order *self, uint64_t place) {
    int64_t index = self->sorted ? self->sorted[place] : (int64_t)place;
    exd_dataset_locate(self->options.dataset, &index, 1);
    return (uint64_t)index;
}

/* The first place from `low` on whose record is `located` or a later one, or else the total. */
static uint64_t place_of(const exd_block_order *self, uint64_t located, uint64_t low) {
    if (!exd_dataset_selection(self->options.dataset)) return located;
    for (uint64_t high = self->total; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        if (located_at(self, middle) < located) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The record after those that start within `bytes` of the one given, in the same shard. */
static uint64_t stripe_end(const exd_block_order *self, uint64_t located, uint64_t bytes) {
    const size_t number = exd_record_map_find(self->map, located);
    const exd_shard *shard = &self->set->shards[number];
    const uint64_t first = self->map.firsts[number];
    const uint64_t limit = bytes_before(shard, located - first) + bytes;
    uint64_t low = located + 1, high = self->map.firsts[number + 1];
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (bytes_before(shard, middle - first) < limit) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static uint64_t choose_stripe_bytes(const exd_block_order *self) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < self->map.shard_count; i++)
        bytes += bytes_before(&self->set->shards[i], UINT64_MAX);
    const uint64_t mean = bytes / exd_size_max(exd_record_map_total(self->map), 1);
    const uint64_t share = exd_size_mul(mean, self->total) / LEAST_STRIPES;
    return exd_size_min(exd_size_max(share, LEAST_STRIPE_BYTES), MOST_STRIPE_BYTES);
}

static bool cut_files_into_stripes(exd_block_order *self) {
    const uint64_t stripe_bytes = choose_stripe_bytes(self);
    for (uint64_t place = 0; place < self->total;) {
        if (!exd_array_push(&self->stripe_starts, place)) return false;
        place = place_of(self, stripe_end(self, located_at(self, place), stripe_bytes), place);
    }
    return exd_array_push(&self->stripe_starts, self->total);
}

/* A file is a stripe even if it has none of the dataset's records. */
static bool take_files_as_stripes(exd_block_order *self) {
    uint64_t place = 0, located = 0; /* That of the record at the place, or lower. */
    for (size_t i = 0; i <= self->map.shard_count; i++) {
        if (located < self->map.firsts[i]) {
            place = place_of(self, self->map.firsts[i], place);
            located = place < self->total ? located_at(self, place) : UINT64_MAX;
        }
        if (!exd_array_push(&self->stripe_starts, place)) return false;
    }
    return true;
}

static exd_error *prepare(exd_block_order *self) {
    exd_dataset *dataset = self->options.dataset;
    int64_t total = 0;
    exd_error *error = exd_shard_set_map(self->set, &self->map);
    if (!error) error = exd_dataset_count(dataset, &total);
    self->total = (uint64_t)total;
    if (error || !self->options.order.shuffles) return error;

    self->cuts_files = exd_cuts_files(self->set, self->options.order);
    error = self->cuts_files ? exd_shard_set_scan_all(self->set) : NULL;
    if (!error) error = exd_dataset_sorted(dataset, &self->sorted);
    if (error) return error;
    const bool has_stripes =
        self->cuts_files ? cut_files_into_stripes(self) : take_files_as_stripes(self);
    return has_stripes ? NULL : exd_error_out_of_memory();
}

exd_error *exd_block_order_new(exd_block_options options, exd_block_order **out) {
    exd_block_order *self = malloc(sizeof *self);
    *out = NULL;
    if (!self) return exd_error_out_of_memory();
    size_t leaf_count = 1;
    while (leaf_count < options.order.interleave) leaf_count *= 2;
    *self = (exd_block_order){.options = options,
                              .set = exd_dataset_shards(options.dataset),
                              .lanes = calloc(leaf_count, sizeof *self->lanes),
                              .left = calloc(2 * leaf_count, sizeof *self->left),
                              .leaf_count = leaf_count};
    exd_error *error = self->lanes && self->left ? prepare(self) : exd_error_out_of_memory();
    if (error) {
        exd_block_order_free(self);
        return error;
    }
    *out = self;
    return NULL;
}

void exd_block_order_free(exd_block_order *order) {
    if (!order) return;
    exd_array_clear(&order->stripe_starts);
    free(order->lanes);
    free(order->left);
    free(order);
}

/* ---- A rank's range ---- */

/* The permuted stripes form a ring. */
static void enter_stripe(const exd_block_order *self, lane *walker, size_t position) {
    walker->stripe = position % self->permutation.count;
    const uint64_t *starts =
        &self->stripe_starts.items[exd_permute(&self->permutation, walker->stripe)];
    walker->place = starts[0];
    walker->end = starts[1];
}

/* Gives each lane a stretch of about the same length. They start where stripes do, since a lane
 * that starts within a compressed file must read all that comes before. */
static void fill_lanes(exd_block_order *self, uint64_t start, uint64_t count) {
    lane walker = {0};
    for (enter_stripe(self, &walker, 0); start >= walker.end - walker.place;
         enter_stripe(self, &walker, walker.stripe + 1))
        start -= walker.end - walker.place;
    walker.place += start;

    uint64_t *left = self->left + self->leaf_count;
    for (uint64_t done = 0; done < count; enter_stripe(self, &walker, walker.stripe + 1)) {
        const uint64_t size = exd_size_min(walker.end - walker.place, count - done);
        const __uint128_t middle = done + size / 2;
        const size_t number = (size_t)(middle * self->options.order.interleave / count);
        if (left[number] == 0) self->lanes[number] = walker;
        left[number] += size;
        done += size;
    }
}

void exd_block_order_start(exd_block_order *order, uint64_t epoch, uint64_t rank) {
    const exd_block_options *options = &order->options;
    uint64_t start = exd_share_start(order->total, options->world_size, rank);
    const uint64_t count = exd_share(order->total, options->world_size, rank);
    uint64_t *left = memset(order->left, 0, 2 * order->leaf_count * sizeof *left);
    if (options->order.shuffles) {
        exd_prng prng = exd_prng_for(options->seed, epoch, EXD_PURPOSE_STRIPE_ORDER);
        order->permutation = exd_permutation_of(exd_array_count(&order->stripe_starts) - 1, &prng);
        /* With nothing to interleave, a drawn start makes the epochs differ. Elsewhere it would
         * only have more files read twice. */
        if (options->order.interleave == 1 || order->permutation.count == 1)
            start += exd_prng_below(&prng, order->total);
        fill_lanes(order, start, count);
        order->prng = exd_prng_for(options->seed, epoch, EXD_PURPOSE_FIRST_LANES + rank);
    } else {
        order->lanes[0] = (lane){.place = start, .end = start + count};
        left[order->leaf_count] = count;
    }
    for (size_t node = order->leaf_count - 1; node > 0; node--)
        left[node] = left[2 * node] + left[2 * node + 1];
}

uint64_t exd_block_order_left(const exd_block_order *order) {
    return order->left[1];
}

void exd_block_order_skip(exd_block_order *order, uint64_t count) {
    order->lanes[0].place += count;
    for (size_t node = order->leaf_count; node > 0; node /= 2) order->left[node] -= count;
}

/* ---- Interleaving ---- */

/* A lane is drawn in proportion to what it has left. So all end together, and the last batches are
 * mixed as well as the first, however the files differ in size. */
static size_t draw_lane(exd_block_order *self) {
    uint64_t drawn = exd_prng_below(&self->prng, self->left[1]);
    size_t node = 1;
    while (node < self->leaf_count) {
        self->left[node]--;
        const uint64_t lower = self->left[2 * node];
        const bool is_upper = drawn >= lower;
        drawn -= lower * is_upper;
        node = 2 * node + is_upper;
    }
    self->left[node]--;
    return node - self->leaf_count;
}

static void look_ahead(const exd_block_order *self, lane *from) {
    while (from->place == from->end) enter_stripe(self, from, from->stripe + 1);
    from->next = 0;
    from->count = exd_size_min(from->end - from->place, LOOKAHEAD);
    for (size_t i = 0; i < from->count; i++, from->place++) {
        from->indices[i] = from->located[i] =
            self->sorted ? self->sorted[from->place] : (int64_t)from->place;
    }
    exd_dataset_locate(self->options.dataset, from->located, from->count);
}

exd_arrival exd_block_order_next(exd_block_order *order) {
    const size_t number = draw_lane(order);
    lane *from = &order->lanes[number];
    if (from->next == from->count) look_ahead(order, from);
    const size_t at = from->next++;
    const uint64_t located = (uint64_t)from->located[at];
    if (located < order->map.firsts[from->shard] || located >= order->map.firsts[from->shard + 1])
        from->shard = exd_record_map_find(order->map, located);
    return (exd_arrival){.index = from->indices[at],
                         .located = from->located[at],
                         .size = record_size(order, from->shard, located),
                         .lane = number};
}
