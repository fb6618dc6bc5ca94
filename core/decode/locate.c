#include "decode/locate.h"

#include "wire/usual.h"

static void note_entry(const exd_keymap *keys, const exd_entry *entry, exd_cell *cells) {
    const size_t slot = exd_keyset_find(&keys->set, entry->key);
    if (slot == EXD_NO_KEY) return;
    cells[slot] = entry->value.bytes;
    if (entry->value.is_in_pieces) cells[slot].size |= EXD_CELL_IN_PIECES;
}

static exd_wire_fault locate_in(exd_pieces entries, const exd_keymap *keys, exd_cell *cells) {
    exd_entry entry;
    while (exd_entries_next(&entries, &entry)) note_entry(keys, &entry, cells);
    return entries.fault;
}

exd_wire_fault exd_locate(const exd_plan *plan, exd_span record, exd_cell *cells) {
    const exd_wire_fault fault =
        locate_in(exd_entries_of(record, EXD_FEATURES), &plan->features, cells);
    if (fault || plan->spec.form != EXD_SEQUENCE_FORM) return fault;
    return locate_in(exd_entries_of(record, EXD_FEATURE_LISTS), &plan->lists,
                     cells + plan->features.set.count);
}

/* Takes an entry with long lengths, or failing that, in any form. Returns its size, or 0.
 * Out of line, so that the loop below stays small. */
EXD_NOINLINE static size_t locate_other_entry(const exd_keymap *keys, exd_span map,
                                              exd_cell *cells) {
    exd_span rest = map;
    exd_span value;
    exd_span key;
    if (exd_take_usual(&rest, EXD_TAG_1, &value) && exd_take_usual(&value, EXD_TAG_1, &key) &&
        key.size < EXD_QUICK_KEY_SIZES && key.size + value.size >= 8 &&
        exd_unwrap_usual(&value, EXD_TAG_2)) {
        const size_t slot = exd_keymap_find(keys, key);
        if (slot != EXD_NO_KEY) cells[slot] = value;
        return map.size - rest.size;
    }
    rest = map;
    exd_entry entry;
    if (exd_take_entry(&rest, &entry)) return 0;
    if (entry.key.data) note_entry(keys, &entry, cells);
    return map.size - rest.size;
}

/* The usual entry has every length in one byte: 0a <size> 0a <size> key 12 <size> value.
 * Returns its size, or 0. */
static EXD_INLINE size_t locate_short_entry(const exd_keymap *keys, exd_span map, exd_cell *cells) {
    if (map.size < 4 + 8) return 0; /* The keymap loads 8 bytes of even the shortest key. */
    const uint8_t *entry = map.data;
    if ((exd_load32(entry) & 0x00ff80ff) != (EXD_TAG_1 | EXD_TAG_1 << 16)) return 0;
    const size_t size = entry[1] + (size_t)2;
    const exd_span key = {entry + 4, entry[3]};
    size_t value_size;
    if (size > map.size || __builtin_sub_overflow(size, key.size + 6, &value_size)) return 0;
    const uint8_t *value = key.data + key.size + 2;
    if (value[-2] != EXD_TAG_2 || value[-1] != (uint8_t)value_size) return 0;

    const size_t slot = exd_keymap_find(keys, key);
    if (slot != EXD_NO_KEY) cells[slot] = (exd_cell){value, value_size};
    return size;
}

static bool locate_in_map(const exd_keymap *restrict keys, exd_span map, exd_cell *restrict cells) {
    while (map.size > 0) {
        size_t size = locate_short_entry(keys, map, cells);
        if (EXD_UNLIKELY(size == 0)) size = locate_other_entry(keys, map, cells);
        if (size == 0) return false;
        exd_span_advance(&map, size);
    }
    return true;
}

bool exd_locate_usual(const exd_plan *plan, exd_span record, exd_cell *cells) {
    while (record.size > 0) {
        exd_span map;
        if (exd_take_usual(&record, EXD_TAG_1, &map)) {
            if (!locate_in_map(&plan->features, map, cells)) return false;
        } else if (!exd_take_usual(&record, EXD_TAG_2, &map)) {
            return false;
        } else if (plan->spec.form == EXD_SEQUENCE_FORM) {
            if (!locate_in_map(&plan->lists, map, cells + plan->features.set.count)) return false;
        }
    }
    return true;
}
