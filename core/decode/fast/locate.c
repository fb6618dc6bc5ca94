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

/* ---- Short entries ---- */

/* A short entry is canonical, and has every length in one byte: 0a <size> 0a <size> key 12 <size>
 * value. The keymap loads 8 bytes of even the shortest key. */
enum { HEAD = 4, LOADED = HEAD + 8, MOST_LISTED = 64 };

static EXD_INLINE exd_span key_of(const uint8_t *entry) {
    return (exd_span){entry + HEAD, entry[3]};
}

static EXD_INLINE exd_cell value_of(const uint8_t *entry) {
    const uint8_t *value = entry + HEAD + entry[3] + 2;
    return (exd_cell){value, value[-1]};
}

/* At least LOADED bytes lie before `end`. */
static EXD_INLINE bool is_short_entry(const uint8_t *entry, uintptr_t end) {
    if (EXD_UNLIKELY((exd_load32(entry) & 0x00ff80ff) != (EXD_TAG_1 | EXD_TAG_1 << 16)))
        return false;
    const size_t size = entry[1];
    const ptrdiff_t value_size = (ptrdiff_t)(size - key_of(entry).size - 4);
    if (EXD_UNLIKELY((uintptr_t)entry + size + 2 > end || value_size < 0)) return false;
    const exd_cell value = value_of(entry);
    return EXD_LIKELY(value.data[-2] == EXD_TAG_2 && value.size == (size_t)value_size);
}

/* The keys that locate_most() has met in a chunk. */
typedef struct tally {
    size_t wanted, unwanted;
} tally;

/* These two take short entries from the front of a map of at least LOADED bytes, and return where
 * they end. Both list the entries before they note any. A store whose address waits for a lookup
 * holds up every later load where the processor may not speculate past it, as in many virtual
 * machines. */

/* This one is for records whose keys are nearly all wanted. */
static EXD_INLINE const uint8_t *locate_most(const exd_keymap *restrict keys, bool has_long_keys,
                                             exd_span map, row to, tally *restrict met) {
    struct hit {
        size_t slot;
        exd_cell cell;
    } hits[MOST_LISTED], *next = hits;
    const uint8_t *entry = map.data;
    const uintptr_t end = (uintptr_t)(entry + map.size);
    while (is_short_entry(entry, end)) {
        const exd_span key = key_of(entry);
        const exd_cell cell = value_of(entry);
        entry += entry[1] + 2;
        const size_t slot = exd_keymap_find(keys, has_long_keys, key);
        if (EXD_LIKELY(slot != EXD_NO_KEY)) {
            *next++ = (struct hit){slot, cell};
        } else {
            met->unwanted++;
        }
        if (next == hits + MOST_LISTED || (uintptr_t)entry > end - LOADED) break;
    }
    met->wanted += (size_t)(next - hits);
    for (const struct hit *each = hits; each < next; each++) note(&to, each->slot, each->cell);
    return entry;
}

/* This one takes more instructions, but no branch on whether a key is wanted. That cannot be
 * predicted if each record has its own order. */
static EXD_INLINE const uint8_t *locate_some(const exd_keymap *restrict keys, bool has_long_keys,
                                             exd_span map, row to) {
    struct listed_entry {
        exd_hashed_key hashed;
        const uint8_t *entry;
    } listed[MOST_LISTED], *next = listed;
    uint64_t candidates = 0;
    const uint8_t *entry = map.data;
    const uintptr_t end = (uintptr_t)(entry + map.size);
    for (uint64_t bit = 1; bit && (uintptr_t)entry <= end - LOADED && is_short_entry(entry, end);
         bit *= 2) {
        const struct listed_entry taken = {exd_keymap_hash(keys, has_long_keys, key_of(entry)),
                                           entry};
        entry += entry[1] + 2;
        candidates |= taken.hashed.known ? bit : 0;
        *next++ = taken;
    }
    for (; candidates; candidates &= candidates - 1) {
        const struct listed_entry *each = &listed[__builtin_ctzll(candidates)];
        note(&to, exd_keymap_confirm(keys, has_long_keys, &each->hashed, key_of(each->entry)),
             value_of(each->entry));
    }
    return entry;
}

_Static_assert(MOST_LISTED == 8 * sizeof(uint64_t), "locate_some() has a bit for each entry");

/* A mispredicted branch costs as much as locate_some() adds to about eight entries. */
static EXD_INLINE const uint8_t *locate_short_entries(const exd_keymap *keys, bool has_long_keys,
                                                      exd_span map, const row *to, tally *met) {
    return 8 * met->unwanted > met->wanted ? locate_some(keys, has_long_keys, map, *to)
                                           : locate_most(keys, has_long_keys, map, *to, met);
}

EXD_NOINLINE static const uint8_t *locate_among_short_keys(const exd_keymap *keys, exd_span map,
                                                           const row *to, tally *met) {
    return locate_short_entries(keys, false, map, to, met);
}

EXD_NOINLINE static const uint8_t *locate_among_long_keys(const exd_keymap *keys, exd_span map,
                                                          const row *to, tally *met) {
    return locate_short_entries(keys, true, map, to, met);
}

/* ---- Maps ---- */

static EXD_INLINE bool locate_in_map(const exd_keymap *keys, exd_span map, const row *to,
                                     tally *met) {
    while (map.size > 0) {
        size_t size = 0;
        if (map.size >= LOADED && map.data[1] < 0x80) {
            const uint8_t *rest = keys->has_long_keys ? locate_among_long_keys(keys, map, to, met)
                                                      : locate_among_short_keys(keys, map, to, met);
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
        if (!locate_in_map(is_lists ? &plan->lists : &plan->features, field.bytes, &to,
                           &(tally){0}))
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
    tally met = {0};
    for (size_t i = 0; i < chunk->count; i++) {
        if (i + 1 < chunk->count && maps[i + 1].size > 0) prefetch_if_apart(maps[i], maps[i + 1]);
        const row to = row_of(chunk, i, 0);
        if (maps[i].size > 0 && !locate_in_map(keys, maps[i], &to, &met)) return false;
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
