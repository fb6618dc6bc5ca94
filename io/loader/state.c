/* A loader's saved state, which is a stored format: an object of the whole numbers below. */
#include <inttypes.h>

#include "base/text.h"
#include "codec/crc32c.h"
#include "io/loader/loader.h"
#include "json/reader.h"
#include "json/writer.h"

enum { FORMAT_VERSION = 1, LONGEST_STATE = 4096 };

typedef enum member {
    VERSION,
    EPOCH,
    POSITION, /* Stored as "place". */
    SEED,
    SHUFFLE,
    RECORDS,
    FILE_COUNTS, /* The CRC-32C of each file's number of records, as 8 little-endian bytes. */
    /* These two are 0 unless they shape the order, as they do when files are read forward. */
    WORLD_SIZE,
    SHUFFLE_BUFFER,
    /* A state may lack these two. */
    FINGERPRINT, /* The top 53 bits of the dataset's, which any reader of JSON keeps whole. */
    ENDED,       /* 1 if the pass had reported its end. */
    MEMBER_COUNT,
} member;

static const char *const names[MEMBER_COUNT] = {
    "version",     "epoch",      "place",          "seed",        "shuffle", "records",
    "file_counts", "world_size", "shuffle_buffer", "fingerprint", "ended",
};

typedef struct state {
    uint64_t of[MEMBER_COUNT];
    bool has_fingerprint;
} state;

static exd_error *current_state(const exd_loader *loader, state *out) {
    exd_shard_set *shards = exd_dataset_shards(loader->dataset);
    exd_record_map map;
    exd_error *error = exd_shard_set_map(shards, &map);
    uint64_t fingerprint;
    if (!error) error = exd_shard_set_fingerprint(shards, &fingerprint);
    if (error) return error;
    EXD_ARRAY(uint64_t) counts = {0};
    for (size_t i = 0; !error && i < map.shard_count; i++)
        if (!exd_array_push(&counts, exd_record_map_count(map, i)))
            error = exd_error_out_of_memory();
    const bool shuffles = exd_loader_value(loader, EXD_LOADER_SHUFFLE);
    const bool is_sequential = exd_loader_is_sequential(loader);
    *out = (state){
        .of = {
            [VERSION] = FORMAT_VERSION,
            [EPOCH] = exd_loader_value(loader, EXD_LOADER_EPOCH),
            [POSITION] = loader->position,
            [SEED] = exd_loader_value(loader, EXD_LOADER_SEED),
            [SHUFFLE] = shuffles,
            [RECORDS] = exd_record_map_total(map),
            [FILE_COUNTS] = exd_crc32c(exd_buffer_span(&counts.buffer)),
            [WORLD_SIZE] = is_sequential ? exd_loader_value(loader, EXD_LOADER_WORLD_SIZE) : 0,
            [SHUFFLE_BUFFER] =
                is_sequential && shuffles ? exd_loader_value(loader, EXD_LOADER_SHUFFLE_BUFFER) : 0,
            [FINGERPRINT] = fingerprint >> 11,
            [ENDED] = loader->has_ended,
        }};
    exd_array_clear(&counts);
    return error;
}

exd_error *exd_loader_save(exd_loader *loader, exd_span *out) {
    *out = (exd_span){0};
    state now;
    exd_error *error = current_state(loader, &now);
    if (error) return error;
    exd_rope rope;
    exd_rope_init(&rope, NULL, sizeof loader->text);
    exd_json_writer json = {.rope = &rope};
    exd_json_begin_object(&json);
    for (size_t i = 0; i < MEMBER_COUNT; i++) {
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
    if (index == VERSION && number != FORMAT_VERSION)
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
    out->has_fingerprint = members.seen >> FINGERPRINT & 1;
    for (size_t i = 0; i < FINGERPRINT; i++)
        if (!(members.seen >> i & 1)) exd_json_reject(&json, "it lacks \"%s\"", names[i]);
    return exd_json_reader_finish(&json);
}

static exd_error *check_same(const state *saved, const state *now, member which, const char *why) {
    if (saved->of[which] == now->of[which]) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST,
                         "the state was saved with %s=%" PRId64 ", and this loader has %" PRId64
                         "%s",
                         names[which], (int64_t)saved->of[which], (int64_t)now->of[which], why);
}

/* In a sequential order, a position in an epoch is valid only if the ranks keep their ranges. */
static exd_error *check_sequential(const state *saved, const state *now) {
    static const char why[] = "; compressed files resume only with the same";
    const uint64_t position = saved->of[POSITION], total = now->of[RECORDS],
                   ranks = now->of[WORLD_SIZE];
    if (position == 0 || position == total) return NULL;
    if ((saved->of[WORLD_SIZE] > 0) != (ranks > 0)) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "the state was saved for %s files, whose order is another",
                             ranks > 0 ? "plain" : "compressed");
    }
    exd_error *error = check_same(saved, now, WORLD_SIZE, why);
    if (!error) error = check_same(saved, now, SHUFFLE_BUFFER, why);
    if (error || ranks == 0 || position % ranks == 0 || position % ranks == total % ranks)
        return error;
    return exd_error_new(EXD_INVALID_REQUEST, "the state's place is not the end of a step");
}

static exd_error *check_fit(const state *saved, const state *now) {
    exd_error *error = check_same(saved, now, SEED, "");
    if (!error) error = check_same(saved, now, SHUFFLE, "");
    if (!error) error = check_same(saved, now, RECORDS, "");
    if (error) return error;
    if (saved->of[FILE_COUNTS] != now->of[FILE_COUNTS]) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "the state was saved for files with other counts of records");
    }
    if (saved->has_fingerprint && saved->of[FINGERPRINT] != now->of[FINGERPRINT]) {
        return exd_error_new(EXD_INVALID_REQUEST, "the state was saved for other records, or for "
                                                  "these files in another order");
    }
    if (saved->of[POSITION] > now->of[RECORDS])
        return exd_error_new(EXD_INVALID_REQUEST, "the state's place is beyond the last record");
    return check_sequential(saved, now);
}

exd_error *exd_loader_restore(exd_loader *loader, exd_span json) {
    state saved = {0}, now = {0};
    exd_error *error = exd_error_wrap(read_state(json, &saved), "this is not a loader's state");
    if (!error) error = current_state(loader, &now);
    if (!error) error = check_fit(&saved, &now);
    if (error) return error;
    const exd_checkpoint checkpoint = {.epoch = saved.of[EPOCH], .position = saved.of[POSITION]};
    exd_loader_resume(loader, checkpoint, saved.of[ENDED] != 0, now.of[RECORDS]);
    return NULL;
}
