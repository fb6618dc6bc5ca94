#include "decode/fast/locate.h"

#include "wire/canonical.h"

/* One record's row in a chunk, for the slots of one keymap. */
typedef struct row {
    exd_row_set bit;
    exd_row_set *found;
    uint8_t *cells;
    size_t stride; /* In bytes. */
} row;

static EXD_INLINE void note(const row *to, size_t slot, exd_cell cell) {
    if (slot == EXD_NO_KEY) return;
    to->found[slot] |= to->bit;
    *(exd_cell *)(void *)(to->cells + slot * to->stride) = cell;
}

/* Takes an entry with long lengths, or failing that, in any form. Returns its size, or 0. */
EXD_NOINLINE static size_t locate_other_entry(const exd_keymap *keys, exd_span map, const row *to) {
    exd_span rest = map;
    exd_span value;
    exd_span key;
    if (exd_take_canonical(&rest, EXD_TAG_1, &value) &&
        exd_take_canonical(&value, EXD_TAG_1, &key) && key.size < EXD_FAST_KEY_SIZES &&
        key.size + value.size >= 8 && exd_unwrap_canonical(&value, EXD_TAG_2)) {
        note(to, exd_keymap_find(keys, keys->has_long_keys, key), value);
        return map.size - rest.size;
    }
    rest = map;
    exd_entry entry;
    if (exd_take_entry(&rest, &entry)) return 0;
    if (entry.key.data) note(to, exd_keyset_find(&keys->set, entry.key), exd_cell_of(entry.value));
    return map.size - rest.size;
}

typedef struct hit {
    size_t slot;
    exd_cell cell;
} hit;

/* Takes short canonical entries while they last, and returns where they end. Those have every
 * length in one byte: 0a <size> 0a <size> key 12 <size> value. */
static EXD_INLINE const uint8_t *locate_short_entries(const exd_keymap *restrict keys,
                                                      bool has_long_keys, exd_span map, row to) {
    enum { HEAD = 4, LOADED = HEAD + 8 }; /* The keymap loads 8 bytes of even the shortest key. */
    /* Hits are listed first. A store whose address waits for a lookup holds up every later load
     * where the processor may not speculate past it, as in many virtual machines. */
    hit hits[64], *next = hits;
    const uint8_t *entry = map.data;
    if (map.size < LOADED) return entry;
    const uintptr_t end = (uintptr_t)(entry + map.size);
    do {
        if (EXD_UNLIKELY((exd_load32(entry) & 0x00ff80ff) != (EXD_TAG_1 | EXD_TAG_1 << 16))) break;
        const size_t size = entry[1];
        const exd_span key = {entry + HEAD, entry[3]};
        const ptrdiff_t value_size = (ptrdiff_t)(size - key.size - 4);
        if (EXD_UNLIKELY((uintptr_t)entry + size + 2 > end || value_size < 0)) break;
        const uint8_t *value = key.data + key.size + 2;
        if (EXD_UNLIKELY(value[-2] != EXD_TAG_2 || value[-1] != (uint8_t)value_size)) break;
        entry += size + 2;
        const size_t slot = exd_keymap_find(keys, has_long_keys, key);
        if (slot == EXD_NO_KEY) continue;
        *next++ = (hit){slot, {value, (size_t)value_size}};
        if (next == hits + EXD_COUNT_OF(hits)) break;
    } while ((uintptr_t)entry <= end - LOADED);
    for (const hit *each = hits; each < next; each++) note(&to, each->slot, each->cell);
    return entry;
}

EXD_NOINLINE static const uint8_t *locate_among_short_keys(const exd_keymap *keys, exd_span map,
                                                           const row *to) {
    return locate_short_entries(keys, false, map, *to);
}

EXD_NOINLINE static const uint8_t *locate_among_long_keys(const exd_keymap *keys, exd_span map,
                                                          const row *to) {
    return locate_short_entries(keys, true, map, *to);
}

static EXD_INLINE bool locate_in_map(const exd_keymap *keys, exd_span map, const row *to) {
    while (map.size > 0) {
        size_t size = 0;
        if (map.size > 1 && map.data[1] < 0x80) {
            const uint8_t *rest = keys->has_long_keys ? locate_among_long_keys(keys, map, to)
                                                      : locate_among_short_keys(keys, map, to);
            size = (size_t)(rest - map.data);
        }
        if (size == 0) size = locate_other_entry(keys, map, to);
        if (size == 0) return false;
        exd_span_advance(&map, size);
    }
    return true;
}

static row row_of(const exd_chunk *chunk, size_t index, size_t first_slot) {
    return (row){.bit = exd_row_bit(index),
                 .found = chunk->found + first_slot,
                 .cells = (uint8_t *)(chunk->cells + first_slot * chunk->stride + index),
                 .stride = chunk->stride * sizeof(exd_cell)};
}

/* Whatever follows the usual fields of a record: more maps, or unknown fields. */
static bool locate_rest(const exd_plan *plan, const exd_chunk *chunk, size_t index, exd_span rest) {
    while (rest.size > 0) {
        exd_field field;
        if (!exd_next_field(&rest, &field)) return false;
        const bool is_lists = plan->spec.form == EXD_SEQUENCE_FORM &&
                              exd_field_is_delimited(&field, EXD_FEATURE_LISTS);
        if (!is_lists && !exd_field_is_delimited(&field, EXD_FEATURES)) continue;
        const row to = row_of(chunk, index, is_lists ? plan->features.set.count : 0);
        if (!locate_in_map(is_lists ? &plan->lists : &plan->features, field.bytes, &to))
            return false;
    }
    return true;
}

/* The processor fetches ahead by itself only while one record follows another, as shuffled ones
 * do not. Locating is a chain of loads, each of which would then wait for memory. */
static EXD_INLINE void prefetch_if_apart(exd_span record, exd_span next) {
    enum { NEAR = 256, MOST_BYTES = 2048 };
    if ((uintptr_t)next.data - (uintptr_t)record.data - record.size >= NEAR)
        exd_span_prefetch(next, MOST_BYTES);
}

/* Takes the field with this tag from the records whose rest starts with it, and locates its map. */
static bool locate_maps(const exd_keymap *keys, exd_key_order *order, const exd_chunk *chunk,
                        uint8_t tag, exd_span *rests) {
    exd_span maps[EXD_CHUNK_RECORDS];
    for (size_t i = 0; i < chunk->count; i++) {
        if (!exd_take_canonical(&rests[i], tag, &maps[i])) maps[i] = (exd_span){0};
    }
    exd_key_order_follow(order, chunk, maps);
    for (size_t i = 0; i < chunk->count; i++) {
        if (i + 1 < chunk->count && maps[i + 1].size > 0) prefetch_if_apart(maps[i], maps[i + 1]);
        const row to = row_of(chunk, i, 0);
        if (maps[i].size > 0 && !locate_in_map(keys, maps[i], &to)) return false;
    }
    return true;
}

bool exd_locate_chunk(const exd_plan *plan, exd_key_orders *orders, const exd_chunk *chunk) {
    exd_span rests[EXD_CHUNK_RECORDS];
    memcpy(rests, chunk->records, chunk->count * sizeof *rests);
    if (!locate_maps(&plan->features, &orders->features, chunk, EXD_TAG_1, rests)) return false;
    if (plan->spec.form == EXD_SEQUENCE_FORM) {
        exd_chunk lists = *chunk;
        lists.found += plan->features.set.count;
        lists.cells += plan->features.set.count * chunk->stride;
        if (!locate_maps(&plan->lists, &orders->lists, &lists, EXD_TAG_2, rests)) return false;
    }
    for (size_t i = 0; i < chunk->count; i++) {
        if (!locate_rest(plan, chunk, i, rests[i])) return false;
    }
    for (size_t alias = plan->key_count; alias < plan->slot_count; alias++) {
        const size_t original = exd_plan_original(plan, alias);
        chunk->found[alias] = chunk->found[original];
        memcpy(chunk->cells + alias * chunk->stride, chunk->cells + original * chunk->stride,
               chunk->count * sizeof(exd_cell));
    }
    return true;
}
