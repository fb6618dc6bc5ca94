#include "fast_wire.h"

#include "wire/feature.h"
#include "wire/walk.h"

typedef struct general_reader {
    exd_segments runs;
    exd_span run;
} general_reader;

/* A number's bits, or a string's address and size. */
typedef struct one_value {
    uint64_t bits;
    const uint8_t *string;
} one_value;

static bool next_value(general_reader *reader, one_value *out) {
    const exd_stored_type type = reader->runs.type;
    *out = (one_value){0};
    while (reader->run.size == 0 || type == EXD_STORED_STRING) {
        if (type == EXD_NO_KIND || !exd_segments_next(&reader->runs, &reader->run)) return false;
        if (type != EXD_STORED_STRING) continue;
        *out = (one_value){reader->run.size, reader->run.data};
        return true;
    }
    if (type == EXD_STORED_FLOAT) out->bits = exd_load32(exd_span_take(&reader->run, 4).data);
    if (type == EXD_STORED_INT64) reader->runs.fault = exd_take_varint(&reader->run, &out->bits);
    return !reader->runs.fault;
}

static bool is_in_block(const exd_feature_reader *block, size_t index, one_value value) {
    if (block->type == EXD_STORED_INT64) return (uint64_t)block->ints[index] == value.bits;
    if (block->type == EXD_STORED_FLOAT)
        return exd_load32((const uint8_t *)&block->floats[index]) == value.bits;
    return block->strings[index].data == value.string && block->strings[index].size == value.bits;
}

static bool feature_agrees(exd_value feature) {
    general_reader general = {.runs = exd_segments_of(feature)};
    exd_feature_reader fast;
    one_value value = {0}, beyond;
    size_t count = 0;
    for (exd_feature_open(&fast, feature); exd_feature_next(&fast); count += fast.count) {
        for (size_t i = 0; i < fast.count; i++) {
            if (!next_value(&general, &value) || !is_in_block(&fast, i, value)) return false;
        }
    }
    if (next_value(&general, &beyond) || fast.fault != general.runs.fault) return false;
    if (exd_feature_check(&feature) != fast.fault || fast.type != general.runs.type) return false;
    const exd_stored_type type =
        feature.is_in_pieces ? EXD_NO_KIND : exd_scalar_type(feature.bytes);
    if (type == EXD_NO_KIND) return true;
    if (type != fast.type || count != 1 || fast.fault) return false;
    exd_read_scalars(&fast, type, &feature.bytes, 1);
    return is_in_block(&fast, 0, value);
}

static bool is_same(exd_value a, exd_value b) {
    return a.is_in_pieces == b.is_in_pieces && exd_span_equal(a.bytes, b.bytes);
}

static bool list_agrees(exd_value list) {
    exd_pieces general = exd_steps_of(list), fast = general;
    exd_value expected, found;
    while (exd_steps_next(&general, &expected)) {
        if (!exd_next_step(&fast, &found) || !is_same(found, expected) || !feature_agrees(found))
            return false;
    }
    return !exd_next_step(&fast, &found) && fast.fault == general.fault;
}

bool test_fast_wire_agrees(exd_span record) {
    exd_walk walk = exd_walk_of(record, false);
    exd_pieces general = {0};
    exd_entry expected, found;
    for (exd_map map = EXD_FEATURES; !general.fault && map <= EXD_FEATURE_LISTS; map++) {
        for (general = exd_entries_of(record, map); exd_entries_next(&general, &expected);) {
            if (!exd_walk_next(&walk, &found) || !exd_span_equal(found.key, expected.key) ||
                !is_same(found.value, expected.value) ||
                !(map == EXD_FEATURES ? feature_agrees : list_agrees)(found.value))
                return false;
        }
    }
    return !exd_walk_next(&walk, &found) && walk.fault == general.fault;
}
