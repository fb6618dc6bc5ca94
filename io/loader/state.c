/* A loader's saved state, which is a stored format: an object of the whole numbers below. */
#include <inttypes.h>

#include "base/text.h"
#include "codec/crc32c.h"
#include "io/loader/loader.h"
#include "json/reader.h"
#include "json/writer.h"

enum { FORMAT_VERSION = 2, LONGEST_STATE = 4096 };

typedef enum member {
    VERSION,
    EPOCH,
    POSITION, /* Stored as "place". */
    SEED,
    SHUFFLE,
    RECORDS,
    FILE_COUNTS, /* The CRC-32C of each file's number of records, as 8 little-endian bytes. */
    WORLD_SIZE,  /* 0 unless each rank has a range of the records. */
    /* This and the next four are 0 except in a block shuffle. */
    SHUFFLE_BUFFER,
    /* Version 1 ends here, but for FINGERPRINT and ENDED. */
    SHUFFLE_BUFFER_BYTES,
    INTERLEAVE,
    WHOLE_SHARDS, /* The order's `keeps_tfds_whole`. */
    COMPRESSED,   /* The sources that have a file that is not seekable. */
    VIEW,         /* The mixture's hash. */
    /* A state may lack the rest. */
    FINGERPRINT,
    FILE_SIZES, /* As FILE_COUNTS. It stands in for a fingerprint that would need downloads. */
    ENDED,      /* 1 if the pass had reported its end. */
    MEMBER_COUNT,
} member;

static const char *const names[MEMBER_COUNT] = {
    [VERSION] = "version",
    [EPOCH] = "epoch",
    [POSITION] = "place",
    [SEED] = "seed",
    [SHUFFLE] = "shuffle",
    [RECORDS] = "records",
    [FILE_COUNTS] = "file_counts",
    [WORLD_SIZE] = "world_size",
    [SHUFFLE_BUFFER] = "shuffle_buffer",
    [SHUFFLE_BUFFER_BYTES] = "shuffle_buffer_bytes",
    [INTERLEAVE] = "interleave",
    [WHOLE_SHARDS] = "whole_shards",
    [COMPRESSED] = "compressed",
    [VIEW] = "view",
    [FINGERPRINT] = "fingerprint",
    [FILE_SIZES] = "file_sizes",
    [ENDED] = "ended",
};

typedef struct state {
    uint64_t of[MEMBER_COUNT];
    bool has[MEMBER_COUNT];
} state;

/* Any reader of JSON keeps 53 bits whole. */
static uint64_t shorten(uint64_t hash) {
    return hash >> 11;
}

/* ---- Saving ---- */

typedef EXD_ARRAY(uint64_t) number_array;

static exd_error *list_files(exd_shard_set *set, number_array *counts, number_array *sizes) {
    exd_record_map map;
    exd_error *error = exd_shard_set_map(set, &map);
    for (size_t i = 0; !error && i < map.shard_count; i++) {
        if (!exd_array_push(counts, exd_record_map_count(map, i)) ||
            !exd_array_push(sizes, set->files.files[i].status.size))
            error = exd_error_out_of_memory();
    }
    return error;
}

static exd_error *describe_files(const exd_mixture *mixture, state *out) {
    number_array counts = {0}, sizes = {0};
    bool has_declared_counts = false;
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < mixture->count; i++) {
        exd_shard_set *set = exd_dataset_shards(mixture->sources[i].dataset);
        error = list_files(set, &counts, &sizes);
        has_declared_counts |= set->has_declared_counts;
        out->of[COMPRESSED] += set->unseekable != NULL;
    }
    out->of[FILE_COUNTS] = exd_crc32c(exd_buffer_span(&counts.buffer));
    out->of[FILE_SIZES] = exd_crc32c(exd_buffer_span(&sizes.buffer));
    out->has[FINGERPRINT] = !has_declared_counts;
    exd_array_clear(&counts);
    exd_array_clear(&sizes);
    return error;
}

static exd_error *add_fingerprint(const exd_mixture *mixture, state *out) {
    uint64_t all = 0;
    for (size_t i = 0; i < mixture->count; i++) {
        uint64_t fingerprint;
        exd_error *error = exd_shard_set_fingerprint(
            exd_dataset_shards(mixture->sources[i].dataset), &fingerprint);
        if (error) return error;
        all = exd_scramble(all) ^ fingerprint;
    }
    out->of[FINGERPRINT] = shorten(all);
    return NULL;
}

/* The state has every member, but perhaps no fingerprint. */
static exd_error *current_state(const exd_loader *loader, state *out) {
    *out = (state){.of = {[VERSION] = FORMAT_VERSION,
                          [EPOCH] = exd_loader_value(loader, EXD_LOADER_EPOCH),
                          [POSITION] = loader->position,
                          [SEED] = exd_loader_value(loader, EXD_LOADER_SEED),
                          [SHUFFLE] = exd_loader_value(loader, EXD_LOADER_SHUFFLE) != 0,
                          [VIEW] = shorten(exd_mixture_hash(&loader->mixture)),
                          [ENDED] = loader->has_ended}};
    for (size_t i = 0; i < MEMBER_COUNT; i++) out->has[i] = true;
    exd_error *error = exd_mixture_total(&loader->mixture, &out->of[RECORDS]);
    if (!error) error = describe_files(&loader->mixture, out);
    return error || !out->has[FINGERPRINT] ? error : add_fingerprint(&loader->mixture, out);
}

/* Replaces the declared counts of the loader's one dataset by those that scanning finds. */
static exd_error *use_scanned_counts(exd_loader *loader, state *out) {
    exd_dataset *whole = loader->mixture.sources->dataset, *view = NULL;
    exd_error *error = loader->scanned.count > 0 ? NULL : exd_dataset_select_scanned(whole, &view);
    if (view) error = exd_mixture_of_one(view, &loader->scanned);
    exd_dataset_free(view);
    if (error) return error;
    const exd_shard_set *set = exd_dataset_shards(whole);
    number_array counts = {0};
    for (size_t i = 0; !error && i < set->files.count; i++)
        if (!exd_array_push(&counts, set->shards[i].scan->total)) error = exd_error_out_of_memory();
    out->of[FILE_COUNTS] = exd_crc32c(exd_buffer_span(&counts.buffer));
    exd_array_clear(&counts);
    return error ? error : exd_mixture_total(&loader->scanned, &out->of[RECORDS]);
}

static void add_order(const exd_loader *loader, exd_order order, state *out) {
    if (order.has_ranges) out->of[WORLD_SIZE] = exd_loader_value(loader, EXD_LOADER_WORLD_SIZE);
    if (order.has_ranges && order.shuffles) {
        out->of[SHUFFLE_BUFFER] = order.buffer_records;
        out->of[SHUFFLE_BUFFER_BYTES] = order.buffer_bytes;
        out->of[INTERLEAVE] = order.interleave;
        out->of[WHOLE_SHARDS] = order.keeps_tfds_whole;
    } else {
        out->of[COMPRESSED] = 0;
    }
}

exd_error *exd_loader_save(exd_loader *loader, exd_span *out) {
    *out = (exd_span){0};
    state now;
    exd_error *error = current_state(loader, &now);
    exd_order order = loader->restored_order;
    if (!error && !loader->is_restored) error = exd_loader_order(loader, &order);
    if (!error && order.is_scanned) error = use_scanned_counts(loader, &now);
    if (error) return error;
    add_order(loader, order, &now);
    now.has[FILE_SIZES] = !now.has[FINGERPRINT];
    exd_rope rope;
    exd_rope_init(&rope, NULL, sizeof loader->text);
    exd_json_writer json = {.rope = &rope};
    exd_json_begin_object(&json);
    for (size_t i = 0; i < MEMBER_COUNT; i++) {
        if (!now.has[i]) continue;
        exd_json_member(&json, names[i]);
        exd_json_put_integer(&json, (int64_t)now.of[i]);
    }
    exd_json_end_object(&json);
    error = exd_rope_finish(&rope);
    if (!error) {
        exd_rope_copy(&rope, loader->text);
        *out = (exd_span){(const uint8_t *)loader->text, rope.size};
    }
    exd_rope_clear(&rope);
    return error;
}

/* ---- Loading ---- */

/* Only the seed may be negative. */
static uint64_t read_number(exd_json_reader *json, size_t index) {
    exd_span text = {0};
    if (exd_json_peek(json) != EXD_JSON_NUMBER) exd_json_expected(json, "a whole number");
    if (!exd_json_read_raw(json, &text)) return 0;
    const bool is_negative = index == SEED && text.data[0] == '-';
    exd_span_advance(&text, is_negative);
    const uint64_t number = exd_whole_number(text);
    if (number > (uint64_t)INT64_MAX + is_negative)
        exd_json_reject(json, "\"%s\" is not a whole number in range", names[index]);
    if (index == VERSION && (number == 0 || number > FORMAT_VERSION))
        exd_json_reject(json, "it has version %" PRIu64 ", which this release does not know",
                        number);
    return is_negative ? -number : number;
}

static exd_error *read_state(exd_span text, state *out) {
    uint8_t copy[LONGEST_STATE]; /* The reader writes to it. */
    if (text.size == 0 || text.size > sizeof copy)
        return exd_error_new(EXD_INVALID_REQUEST, "it has %s", exd_bytes_text(text.size).text);
    exd_json_reader json = exd_json_reader_of(memcpy(copy, text.data, text.size), text.size);
    exd_json_members members = {.names = names, .count = MEMBER_COUNT};
    size_t index;
    exd_json_read_object(&json);
    while (exd_json_next_known_member(&json, &members, &index))
        out->of[index] = read_number(&json, index);
    const size_t required = out->of[VERSION] == 1 ? SHUFFLE_BUFFER_BYTES : FINGERPRINT;
    for (size_t i = 0; i < MEMBER_COUNT; i++) {
        out->has[i] = members.seen >> i & 1;
        if (i < required && !out->has[i]) exd_json_reject(&json, "it lacks \"%s\"", names[i]);
    }
    return exd_json_reader_finish(&json);
}

/* The shuffle of version 1 had ranges only over compressed files. It read one file at a time, and
 * its buffer had no limit in bytes. */
static void migrate(state *saved) {
    if (saved->of[VERSION] > 1) return;
    saved->of[INTERLEAVE] = saved->of[COMPRESSED] = 1;
    saved->of[SHUFFLE_BUFFER_BYTES] = INT64_MAX;
}

/* Whether the state may have counted the same files, and found fewer records than they declare.
 * Finding out downloads them, so a state of version 2 must also have their sizes. */
static bool may_be_scanned(const state *saved, const state *now) {
    const bool has_declared_counts = !now->has[FINGERPRINT];
    return has_declared_counts && now->of[VIEW] == 0 && saved->of[WORLD_SIZE] == 0 &&
           saved->of[RECORDS] < now->of[RECORDS] &&
           (saved->of[VERSION] == 1 || saved->of[FILE_SIZES] == now->of[FILE_SIZES]);
}

static exd_error *check_same(const state *saved, const state *now, member which, const char *why) {
    if (saved->of[which] == now->of[which]) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST,
                         "the state was saved with %s=%" PRId64 ", and this loader has %" PRId64
                         "%s",
                         names[which], (int64_t)saved->of[which], (int64_t)now->of[which], why);
}

static exd_error *check_fit(const state *saved, const state *now) {
    static const struct {
        member which;
        const char *what;
    } hashes[] = {
        {.which = FILE_COUNTS, .what = "files with other counts of records"},
        {.which = FINGERPRINT, .what = "other records, or for these files in another order"},
        {.which = FILE_SIZES, .what = "files of other sizes"},
        {.which = VIEW, .what = "another view of the files, or for a mix with other weights"},
    };
    exd_error *error = check_same(saved, now, SEED, "");
    if (!error) error = check_same(saved, now, SHUFFLE, "");
    if (!error) error = check_same(saved, now, RECORDS, "");
    for (size_t i = 0; !error && i < EXD_COUNT_OF(hashes); i++) {
        const member which = hashes[i].which;
        const bool is_known = which == VIEW || (saved->has[which] && now->has[which]);
        if (is_known && saved->of[which] != now->of[which])
            error =
                exd_error_new(EXD_INVALID_REQUEST, "the state was saved for %s", hashes[i].what);
    }
    if (error || saved->of[POSITION] <= now->of[RECORDS]) return error;
    return exd_error_new(EXD_INVALID_REQUEST, "the state's place is beyond the last record");
}

/* A position among ranges is valid only if the ranks keep them. */
static exd_error *check_ranges(const state *saved, const state *now) {
    const uint64_t position = saved->of[POSITION], ranks = saved->of[WORLD_SIZE];
    exd_error *error = check_same(
        saved, now, WORLD_SIZE,
        "; within an epoch, compressed files and block shuffles resume only with the same");
    if (error || position % ranks == 0 || position % ranks == now->of[RECORDS] % ranks)
        return error;
    return exd_error_new(EXD_INVALID_REQUEST, "the state's place is not the end of a step");
}

static exd_error *read_block_shuffle(const state *saved, const state *now, exd_order *order) {
    if (saved->of[COMPRESSED] != now->of[COMPRESSED]) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "the state was saved for %s files, whose order is another",
                             saved->of[COMPRESSED] > now->of[COMPRESSED] ? "compressed" : "plain");
    }
    order->interleave = saved->of[INTERLEAVE];
    order->buffer_records = saved->of[SHUFFLE_BUFFER];
    order->buffer_bytes = saved->of[SHUFFLE_BUFFER_BYTES];
    order->keeps_tfds_whole = saved->of[WHOLE_SHARDS] != 0;
    if (order->interleave > 0 && order->interleave <= EXD_MOST_INTERLEAVE &&
        order->buffer_records > 0 && order->buffer_bytes > 0)
        return NULL;
    return exd_error_new(EXD_INVALID_REQUEST,
                         "the state's interleave or shuffle buffer is out of range");
}

/* Changes the loader's order to the saved one, if the loader can follow that. */
static exd_error *read_order(const exd_loader *loader, const state *saved, state *now,
                             exd_order *order) {
    order->has_ranges = saved->of[WORLD_SIZE] > 0;
    if (!order->has_ranges) {
        if (now->of[COMPRESSED] == 0) return NULL;
        return exd_error_new(EXD_INVALID_REQUEST,
                             "the state was saved for plain files, whose order is another");
    }
    now->of[WORLD_SIZE] = exd_loader_value(loader, EXD_LOADER_WORLD_SIZE);
    exd_error *error = check_ranges(saved, now);
    return error || !order->shuffles ? error : read_block_shuffle(saved, now, order);
}

/* Before the first step of an epoch, and after the last, any order will do. */
static exd_error *choose_order(const exd_loader *loader, state *saved, state *now, exd_order *out) {
    exd_error *error = exd_loader_order(loader, out);
    if (error) return error;
    const exd_order own = *out;
    error = read_order(loader, saved, now, out);
    if (!error) return NULL;
    if (saved->of[ENDED]) saved->of[POSITION] = now->of[RECORDS];
    if (saved->of[POSITION] > 0 && saved->of[POSITION] < now->of[RECORDS]) return error;
    exd_error_free(error);
    *out = own;
    return NULL;
}

exd_error *exd_loader_restore(exd_loader *loader, exd_span json) {
    state saved = {0}, now = {0};
    exd_order order;
    exd_error *error = exd_error_wrap(read_state(json, &saved), "this is not a loader's state");
    migrate(&saved);
    if (!error) error = current_state(loader, &now);
    const bool is_scanned = !error && may_be_scanned(&saved, &now);
    if (is_scanned) error = use_scanned_counts(loader, &now);
    if (!error) error = check_fit(&saved, &now);
    if (!error) error = choose_order(loader, &saved, &now, &order);
    if (error) return error;
    order.is_scanned = is_scanned;
    const exd_checkpoint checkpoint = {
        .epoch = saved.of[EPOCH], .position = saved.of[POSITION], .is_restored = true};
    exd_loader_resume(loader, checkpoint, order, saved.of[ENDED] != 0, now.of[RECORDS]);
    return NULL;
}
