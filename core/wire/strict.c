#include "wire/strict.h"

#include "wire/feature.h"

typedef enum node {
    UNKNOWN,
    RANKING_LIST,
    EXAMPLE,
    SEQUENCE_EXAMPLE,
    FEATURES,
    FEATURE_LISTS,
    FEATURE_ENTRY,
    LIST_ENTRY,
    FEATURE_LIST,
    FEATURE,
    BYTES_LIST,
    FLOAT_LIST,
    INT64_LIST,
    /* These are not messages. */
    BYTES,
    FLOATS,
    VARINTS,
} node;

enum { MOST_FIELDS = 3 };

/* What each message's fields hold, from number 1 on. */
static const node fields_of[BYTES][MOST_FIELDS] = {
    [RANKING_LIST] = {EXAMPLE, EXAMPLE},
    [EXAMPLE] = {FEATURES},
    [SEQUENCE_EXAMPLE] = {FEATURES, FEATURE_LISTS},
    [FEATURES] = {FEATURE_ENTRY},
    [FEATURE_LISTS] = {LIST_ENTRY},
    [FEATURE_ENTRY] = {BYTES, FEATURE},
    [LIST_ENTRY] = {BYTES, FEATURE_LIST},
    [FEATURE_LIST] = {FEATURE},
    [FEATURE] = {BYTES_LIST, FLOAT_LIST, INT64_LIST},
    [BYTES_LIST] = {BYTES},
    [FLOAT_LIST] = {FLOATS},
    [INT64_LIST] = {VARINTS},
};

/* Returns what follows the valid, canonical fields at the front of a message. */
static exd_span skip_canonical(node message, exd_span bytes) {
    exd_span rest = bytes, key, feature;
    if (message == FEATURES) {
        while (exd_take_canonical_entry(&rest, &key, &feature) && exd_feature_is_canonical(feature))
            bytes = rest;
    } else if (message == FEATURE_LIST) {
        while (exd_take_canonical(&rest, EXD_TAG_1, &feature) && exd_feature_is_canonical(feature))
            bytes = rest;
    }
    return bytes;
}

static bool may_come_as(node held, exd_wire_type type) {
    if (type == EXD_WIRE_DELIMITED) return held != UNKNOWN;
    return (type == EXD_WIRE_FIXED32 && held == FLOATS) ||
           (type == EXD_WIRE_VARINT && held == VARINTS);
}

static bool is_strict(node message, exd_span bytes) {
    if (message == BYTES) return true;
    if (message == FLOATS) return bytes.size % sizeof(float) == 0;
    if (message == VARINTS) return exd_are_varints(bytes);
    bytes = skip_canonical(message, bytes);
    for (exd_field field; bytes.size > 0;) {
        if (!exd_next_field(&bytes, &field) || field.number > MOST_FIELDS) return false;
        const node held = fields_of[message][field.number - 1];
        if (!may_come_as(held, field.type) || !is_strict(held, field.bytes)) return false;
    }
    return true;
}

bool exd_is_strict_example(exd_span record) {
    return is_strict(SEQUENCE_EXAMPLE, record);
}

bool exd_is_strict_ranking_list(exd_span record) {
    return is_strict(RANKING_LIST, record);
}
