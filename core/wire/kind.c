#include "wire/kind.h"

#include "base/size.h"
#include "base/text.h"
#include "wire/canonical.h"
#include "wire/example.h"

enum { ENTRY = 1, KEY = 1, VALUE = 2 };

static bool is_message(exd_span bytes) {
    exd_field field;
    while (bytes.size > 0) {
        if (exd_take_field(&bytes, &field)) return false;
    }
    return true;
}

/* Short text often parses, by chance: "hi" is field 13 with the value 105. But a line break and
 * then text that parses is more likely to be field 1, with a string of 32 bytes or more. */
static bool is_text(exd_span bytes) {
    bytes.size = exd_size_min(bytes.size, EXD_KIB);
    return !exd_has_controls(bytes) && bytes.data[0] != EXD_TAG_1;
}

/* ---- Examples ---- */

static bool is_feature(exd_value feature) {
    const exd_segments segments = exd_segments_of(feature);
    return feature.bytes.size == 0 || (segments.type != EXD_NO_KIND && !segments.fault);
}

static bool is_feature_list(exd_value list) {
    exd_pieces steps = exd_steps_of(list);
    exd_value step;
    return list.bytes.size == 0 || (exd_steps_next(&steps, &step) && is_feature(step));
}

/* Whether this is a map entry. Some writers leave an empty value out, so a key alone counts. A
 * ranking list has a whole entry where the key would be, and its tags are control characters. */
static bool is_entry(exd_span entry, exd_map map) {
    exd_span name = {0};
    while (exd_take_canonical(&entry, EXD_TAG_1, &name)) continue;
    for (exd_field field; entry.size > 0 && !exd_take_field(&entry, &field);) {
        if (exd_field_is_delimited(&field, KEY)) name = field.bytes;
        if (!exd_field_is_delimited(&field, VALUE)) continue;
        const exd_value value = {.bytes = field.bytes};
        return map == EXD_FEATURES ? is_feature(value) : is_feature_list(value);
    }
    return entry.size == 0 && name.size > 0 && !exd_has_controls(name);
}

static bool has_entry(exd_span entries, exd_map map) {
    for (exd_field field; entries.size > 0 && !exd_take_field(&entries, &field);) {
        if (exd_field_is_delimited(&field, ENTRY) && is_entry(field.bytes, map)) return true;
    }
    return false;
}

/* Fields 1 and 2 are an Example's maps, and a ranking list's Examples and context. */
static bool is_part(const exd_field *field) {
    return field->number <= EXD_FEATURE_LISTS;
}

static bool has_key(exd_span record) {
    for (exd_field field; record.size > 0 && !exd_take_field(&record, &field);) {
        if (is_part(&field) && field.type == EXD_WIRE_DELIMITED &&
            has_entry(field.bytes, (exd_map)field.number))
            return true;
    }
    return false;
}

/* The fast path of has_key(). */
static bool has_canonical_key(exd_span record) {
    exd_span map, entry, key;
    if (!exd_take_canonical(&record, EXD_TAG_1, &map) ||
        !exd_take_canonical(&map, EXD_TAG_1, &entry) ||
        !exd_take_canonical(&entry, EXD_TAG_1, &key) || !exd_unwrap_canonical(&entry, EXD_TAG_2))
        return false;
    if (entry.size == 0) return true;
    const uint8_t list = entry.data[0];
    return (list == EXD_TAG_1 || list == EXD_TAG_2 || list == EXD_TAG_3) &&
           exd_unwrap_canonical(&entry, list);
}

/* Whether it has a part, and `holds` is true of each. Unknown fields are passed over. */
static bool all_parts(exd_span record, bool (*holds)(exd_span part)) {
    bool has_part = false;
    for (exd_field field; record.size > 0;) {
        if (exd_take_field(&record, &field)) return false;
        if (!is_part(&field)) continue;
        if (field.type != EXD_WIRE_DELIMITED || !holds(field.bytes)) return false;
        has_part = true;
    }
    return has_part;
}

static bool is_empty(exd_span bytes) {
    return bytes.size == 0;
}

static bool is_empty_example(exd_span record) {
    return is_empty(record) || all_parts(record, is_empty);
}

static bool is_example(exd_span record) {
    return has_canonical_key(record) || has_key(record) || is_empty_example(record);
}

/* Whether the record looks like an Example or a ranking list whose first field is truncated. */
static bool is_cut_example(exd_span record) {
    exd_span rest = record;
    uint64_t size;
    if (*exd_span_take(&rest, 1).data != EXD_TAG_1) return false;
    const exd_wire_fault fault = exd_take_varint(&rest, &size);
    if (fault) return fault == EXD_WIRE_CUT;
    return size > rest.size && (rest.size == 0 || rest.data[0] == EXD_TAG_1);
}

/* ---- Events ---- */

/* Fields of tensorflow.Event. Those from FILE_VERSION on are its payload. */
enum { WALL_TIME = 1, STEP = 2, FILE_VERSION = 3, SOURCE_METADATA = 10 };

static bool is_event(exd_span record) {
    bool has_time = false;
    bool has_payload = false;
    for (exd_field field; record.size > 0;) {
        if (exd_take_field(&record, &field)) return false;
        if (field.number == WALL_TIME) {
            if (field.type != EXD_WIRE_FIXED64) return false;
            has_time = true;
        } else if (field.number == STEP) {
            if (field.type != EXD_WIRE_VARINT) return false;
        } else if (field.type != EXD_WIRE_DELIMITED || field.number > SOURCE_METADATA) {
            return false;
        } else if (field.number == FILE_VERSION) {
            return exd_span_starts_with(field.bytes, exd_span_of("brain.Event:"));
        } else {
            if (!is_message(field.bytes)) return false;
            has_payload = true;
        }
    }
    return has_time && has_payload;
}

/* ---- Records and files ---- */

exd_record_kind exd_record_kind_of(exd_span record) {
    if (has_canonical_key(record) || has_key(record)) return EXD_RECORD_EXAMPLE;
    if (is_empty_example(record) || is_cut_example(record)) return EXD_RECORD_UNCLEAR;
    if (all_parts(record, is_example)) return EXD_RECORD_RANKING_LIST;
    if (is_event(record)) return EXD_RECORD_EVENT;
    return is_message(record) && !is_text(record) ? EXD_RECORD_PROTOBUF : EXD_RECORD_BYTES;
}

exd_record_kind exd_prevailing_kind(const exd_kind_counts *counts) {
    /* Damaged records count as bytes, so bytes prevail only if they far outnumber a known
     * message. */
    enum { BYTES_PER_KNOWN = 10 };
    const uint64_t protobuf = counts->of[EXD_RECORD_PROTOBUF];
    const uint64_t bytes = counts->of[EXD_RECORD_BYTES];
    exd_record_kind best = EXD_RECORD_EXAMPLE;
    for (exd_record_kind kind = best; exd_record_kind_is_known(kind); kind++) {
        if (counts->of[kind] > counts->of[best]) best = kind;
    }
    const uint64_t known = counts->of[best];
    const uint64_t unclear = counts->of[EXD_RECORD_UNCLEAR];
    if (known + unclear >= protobuf && known * BYTES_PER_KNOWN + unclear >= bytes) return best;
    return protobuf > bytes ? EXD_RECORD_PROTOBUF : EXD_RECORD_BYTES;
}

const exd_kind_words *exd_words_for(exd_record_kind kind) {
    static const exd_kind_words words[] = {
        [EXD_RECORD_EXAMPLE] = {"Example", "an Example", "Examples"},
        [EXD_RECORD_RANKING_LIST] = {"ExampleListWithContext",
                                     "a ranking list (ExampleListWithContext)",
                                     "ranking lists (ExampleListWithContext)"},
        [EXD_RECORD_EVENT] = {"Event", "a TensorBoard event", "TensorBoard events"},
        [EXD_RECORD_PROTOBUF] = {"protobuf", "some other protobuf message",
                                 "other protobuf messages"},
        [EXD_RECORD_BYTES] = {"bytes", "text or other bytes", "text or other bytes"},
    };
    return &words[kind == EXD_RECORD_UNCLEAR ? EXD_RECORD_EXAMPLE : kind];
}
