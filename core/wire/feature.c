#include "wire/feature.h"

#include "base/size.h"

/* Returns the type of a Feature that is one list in one piece, or else EXD_NO_KIND. */
static EXD_INLINE exd_stored_type unwrap_list(exd_value feature, exd_span *list) {
    if (feature.is_in_pieces || feature.bytes.size == 0) return EXD_NO_KIND;
    const uint8_t tag = feature.bytes.data[0];
    *list = feature.bytes;
    if (!exd_unwrap_canonical(list, tag)) return EXD_NO_KIND;
    if (tag == EXD_TAG_1) return EXD_STORED_STRING;
    if (tag == EXD_TAG_2) return EXD_STORED_FLOAT;
    return tag == EXD_TAG_3 ? EXD_STORED_INT64 : EXD_NO_KIND;
}

/* ---- Reading ---- */

void exd_feature_open_any(exd_feature_reader *reader, exd_span bytes, bool is_in_pieces) {
    const exd_value feature = {bytes, is_in_pieces};
    exd_span list = {0};
    const exd_stored_type type = unwrap_list(feature, &list);
    if (type != EXD_NO_KIND || bytes.size == 0) {
        reader->segments = (exd_segments){.type = type, .list = list};
        reader->has_segments = list.size > 0;
    } else {
        reader->segments = exd_segments_of(feature);
        reader->has_segments = reader->segments.type != EXD_NO_KIND && !reader->segments.fault;
    }
    reader->type = reader->segments.type;
    reader->fault = reader->segments.fault;
    reader->segment = (exd_span){0};
}

static bool has_more_segments(const exd_segments *segments) {
    return segments->list.size > 0 || segments->lists.piece.size > 0 ||
           segments->lists.outer.size > 0;
}

/* Once this is false, the reader has ended. */
static bool next_segment(exd_feature_reader *reader) {
    exd_segments *segments = &reader->segments;
    exd_span rest = segments->list;
    if (exd_take_canonical(&rest, EXD_TAG_1, &reader->segment) &&
        (segments->type != EXD_STORED_FLOAT || reader->segment.size % sizeof(float) == 0)) {
        segments->list = rest;
        return true;
    }
    reader->has_segments = exd_segments_next(segments, &reader->segment);
    reader->fault = segments->fault;
    return reader->has_segments;
}

/* The first loop keeps its position in registers. */
static void read_strings(exd_feature_reader *reader) {
    exd_span list = reader->segments.list;
    size_t count = 0;
    while (count < EXD_COUNT_OF(reader->strings) &&
           exd_take_canonical(&list, EXD_TAG_1, &reader->strings[count]))
        count++;
    reader->segments.list = list;
    while (count < EXD_COUNT_OF(reader->strings) && has_more_segments(&reader->segments) &&
           next_segment(reader))
        reader->strings[count++] = reader->segment;
    reader->segment.size = 0;
    reader->count = count;
}

static void read_floats(exd_feature_reader *reader) {
    reader->count = exd_size_min(reader->segment.size / sizeof(float), EXD_FEATURE_BLOCK);
    const exd_span bytes = exd_span_take(&reader->segment, reader->count * sizeof(float));
    memcpy(reader->floats, bytes.data, bytes.size);
}

/* The kernel gets whole varints. If it declines them, the general path finds the fault. */
static void read_ints(exd_feature_reader *reader) {
    exd_span part = {reader->segment.data, exd_size_min(reader->segment.size, EXD_FEATURE_BLOCK)};
    while (part.size > 0 && part.data[part.size - 1] >= 0x80) part.size--;
    const exd_varint_reader read = exd_varint_reader_for(exd_cpu_best());
    reader->count = part.size > 0 ? read(part, reader->ints) : EXD_BAD_VARINTS;
    if (reader->count != EXD_BAD_VARINTS) {
        exd_span_advance(&reader->segment, part.size);
        return;
    }
    reader->fault = exd_take_varint(&reader->segment, (uint64_t *)reader->ints);
    reader->has_segments = !reader->fault;
    reader->count = reader->fault ? 0 : 1;
}

static bool find_numbers(exd_feature_reader *reader) {
    while (reader->segment.size == 0) {
        if (!next_segment(reader)) return false;
    }
    return true;
}

bool exd_feature_next_any(exd_feature_reader *reader) {
    reader->count = 0;
    if (reader->type == EXD_STORED_STRING) {
        read_strings(reader);
    } else if (find_numbers(reader)) {
        (reader->type == EXD_STORED_FLOAT ? read_floats : read_ints)(reader);
    }
    if (reader->segment.size == 0 && !has_more_segments(&reader->segments))
        reader->has_segments = false;
    return reader->count > 0;
}

void exd_read_scalars(exd_feature_reader *block, exd_stored_type type, const exd_span *features,
                      size_t count) {
    enum { HEADER = 4 };
    block->type = type;
    block->count = count;
    for (size_t i = 0; i < count; i++) {
        const exd_span value = {features[i].data + HEADER, features[i].size - HEADER};
        if (type == EXD_STORED_INT64) {
            block->ints[i] = exd_varint_before(value.data + value.size, value.size);
        } else if (type == EXD_STORED_FLOAT) {
            memcpy(&block->floats[i], value.data, sizeof(float));
        } else {
            block->strings[i] = value;
        }
    }
}

/* ---- Checking ---- */

bool exd_feature_is_canonical(exd_span bytes) {
    const exd_value feature = {.bytes = bytes};
    exd_span list, segment;
    const exd_stored_type type = unwrap_list(feature, &list);
    if (type == EXD_NO_KIND) return feature.bytes.size == 0;
    while (exd_take_canonical(&list, EXD_TAG_1, &segment)) {
        if (type == EXD_STORED_FLOAT && segment.size % sizeof(float) != 0) return false;
        if (type == EXD_STORED_INT64 && !exd_are_varints(segment)) return false;
    }
    return list.size == 0;
}

EXD_NOINLINE static exd_wire_fault read_to_end(exd_value feature) {
    exd_feature_reader reader;
    for (exd_feature_open(&reader, feature); exd_feature_next(&reader);) continue;
    return reader.fault;
}

exd_wire_fault exd_feature_check(const exd_value *feature) {
    const bool is_canonical = !feature->is_in_pieces && exd_feature_is_canonical(feature->bytes);
    return is_canonical ? EXD_WIRE_OK : read_to_end(*feature);
}
