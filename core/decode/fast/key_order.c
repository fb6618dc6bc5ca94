#include "decode/fast/key_order.h"

#include "base/vector.h"
#include "wire/canonical.h"

enum { MOST_GUESSES = 1024, SAMPLES_PER_CHUNK = 3, MOST_POOR_CHUNKS = 3 };

/* Each change that a record makes takes a search of the whole order. */
enum { MOST_CHANGES = 64 };

enum { WORD = 8, BLOCK = EXD_VECTOR_SIZE, CACHE_LINE = 64 };

typedef struct exd_guess {
    exd_span head; /* 0a <size> key 12, which is the same in every entry with this key. */
    size_t slot;   /* Or EXD_NO_KEY. */
} guess;

bool exd_key_order_start(exd_key_order *order, const exd_keymap *keys, size_t record_count,
                         exd_arena *arena) {
    if (record_count < EXD_FEWEST_TO_GUESS) return true;
    *order = (exd_key_order){.keys = keys,
                             .guesses = exd_arena_alloc(arena, MOST_GUESSES, sizeof(guess))};
    return order->guesses != NULL;
}

/* A guess takes a little over half the time of a lookup, so that share of them must be right. */
static bool pays(size_t right, size_t guessed) {
    return 3 * right >= 2 * guessed;
}

/* ---- Learning ---- */

static bool take_entry(exd_span *map, exd_span *head, exd_span *key) {
    exd_span entry;
    if (!exd_take_canonical(map, EXD_TAG_1, &entry)) return false;
    head->data = entry.data;
    if (!exd_take_canonical(&entry, EXD_TAG_1, key) || entry.size == 0) return false;
    head->size = (size_t)(entry.data + 1 - head->data);
    return entry.data[0] == EXD_TAG_2 && key->size < EXD_FAST_KEY_SIZES;
}

/* The position of a head from `begin` on, or else `end`. */
static size_t find(const guess *guesses, size_t begin, size_t end, exd_span head) {
    while (begin < end && !exd_span_equal(guesses[begin].head, head)) begin++;
    return begin;
}

/* Changes the order until this record's entries follow it. False if guessing cannot pay. */
static bool learn(exd_key_order *order, exd_span map) {
    guess *guesses = order->guesses;
    const size_t known = order->count;
    size_t next = 0, entries = 0, changes = 0;
    for (exd_span head, key; take_entry(&map, &head, &key); next++, entries++) {
        const size_t ahead = find(guesses, next, order->count, head);
        if (ahead < order->count) {
            next = ahead;
            continue;
        }
        if (known > 0 && ++changes > exd_size_min(2 + known / 4, MOST_CHANGES)) return false;
        const size_t behind = known > 0 ? find(guesses, 0, next, head) : next;
        if (behind < next) {
            head = guesses[behind].head;
            memmove(guesses + behind, guesses + behind + 1, (--next - behind) * sizeof(guess));
        } else {
            if (order->count == MOST_GUESSES) return false;
            if (order->key_storage) head = exd_arena_copy(order->key_storage, head);
            if (!head.data) return false;
            memmove(guesses + next + 1, guesses + next, (order->count++ - next) * sizeof(guess));
        }
        guesses[next] = (guess){head, exd_keyset_find(&order->keys->set, key)};
    }
    order->most_entries = exd_size_max(order->most_entries, entries);
    return pays(order->most_entries, order->count);
}

/* Learns from the first few records that have entries left. */
static bool learn_from(exd_key_order *order, size_t count, const exd_span *maps,
                       const exd_span *rests) {
    size_t any_left = 0; /* Mostly none has, which this loop finds with no branch. */
    for (size_t i = 0; i < count; i++) any_left |= rests[i].size;
    for (size_t i = 0, samples = 0; any_left && i < count && samples < SAMPLES_PER_CHUNK; i++) {
        if (rests[i].size == 0) continue;
        if (!learn(order, maps[i])) return false;
        samples++;
    }
    return true;
}

/* ---- Following ---- */

static EXD_INLINE exd_word_pair load_block(const uint8_t *bytes) {
    return (exd_word_pair)exd_vector_load(bytes);
}

/* How heads of some sizes are compared: in one word, or in some words or blocks, of which the last
 * ends with the head and may overlap the one before. A number above these is a count of blocks. */
typedef size_t comparison;

enum { IN_A_WORD, IN_TWO_WORDS, MOST_BLOCKS = (EXD_FAST_KEY_SIZES + 2) / BLOCK + 1 };

/* A head, as each comparison holds it in registers. */
typedef struct pattern {
    size_t size;
    uint64_t first_word, last_word, word_mask;
    exd_word_pair blocks[MOST_BLOCKS];
} pattern;

/* MOST_BLOCKS serves heads of several sizes, so it may compare their last block more than once. */
static EXD_INLINE size_t block_at(comparison how, size_t index, size_t head_size) {
    const size_t last = head_size - BLOCK;
    if (how == MOST_BLOCKS) return exd_size_min(index * BLOCK, last);
    return index + 1 < how ? index * BLOCK : last;
}

static EXD_INLINE pattern pattern_of(comparison how, exd_span head) {
    pattern result = {.size = head.size};
    if (how == IN_A_WORD) {
        for (size_t i = head.size; i-- > 0;)
            result.first_word = result.first_word << 8 | head.data[i];
        result.word_mask = ~(UINT64_MAX << 8 * head.size);
    } else if (how == IN_TWO_WORDS) {
        result.first_word = exd_load64(head.data);
        result.last_word = exd_load64(head.data + head.size - WORD);
    } else {
        for (size_t i = 0; i < how; i++)
            result.blocks[i] = load_block(head.data + block_at(how, i, head.size));
    }
    return result;
}

/* Returns 0 if the bytes start with the head. They are at least as long as the head, and a word. */
static EXD_INLINE uint64_t difference(comparison how, const pattern *wanted, const uint8_t *bytes) {
    if (how == IN_A_WORD) return (exd_load64(bytes) ^ wanted->first_word) & wanted->word_mask;
    if (how == IN_TWO_WORDS) {
        return (exd_load64(bytes) ^ wanted->first_word) |
               (exd_load64(bytes + wanted->size - WORD) ^ wanted->last_word);
    }
    exd_word_pair bits = {0};
    for (size_t i = 0; i < how; i++)
        bits |= load_block(bytes + block_at(how, i, wanted->size)) ^ wanted->blocks[i];
    return bits[0] | bits[1];
}

/* What is left of a record's map. Unlike a span, it advances by one store. */
typedef struct cursor {
    const uint8_t *next, *end;
} cursor;

/* Takes an entry whose length has several bytes, if it has this head. */
static EXD_INLINE bool take_long_entry(comparison how, const pattern *wanted, cursor *map,
                                       exd_cell *cell) {
    exd_span rest = {map->next, (size_t)(map->end - map->next)}, entry;
    if (!exd_take_canonical(&rest, EXD_TAG_1, &entry) ||
        entry.size < exd_size_max(wanted->size, WORD) || difference(how, wanted, entry.data))
        return false;
    exd_span_advance(&entry, wanted->size - 1);
    if (!exd_unwrap_canonical(&entry, EXD_TAG_2)) return false;
    *cell = entry;
    map->next = rest.data;
    __builtin_prefetch(rest.data);
    return true;
}

/* Returns an entry's length, or at least 0x80 unless it has the right tag and one byte of length.
 * The rotation moves what is left of the tag to the top. */
static EXD_INLINE size_t short_length(const uint8_t *entry) {
    const uint32_t header = (uint32_t)(entry[0] | entry[1] << 8) - EXD_TAG_1;
    return header >> 8 | header << 24;
}

/* Takes an entry with this head from the front of the map. The cell may be set even if not. */
static EXD_INLINE bool take_guessed(comparison how, const pattern *wanted, cursor *map,
                                    exd_cell *cell) {
    /* A canonical entry is 0a <size> head <size> value. */
    const size_t value_at = 2 + wanted->size + 1;
    const uint8_t *entry = map->next;
    const size_t left = (size_t)(map->end - entry);
    if (EXD_UNLIKELY(left < (how == IN_A_WORD ? 2 + WORD : value_at))) return false;
    const size_t length = short_length(entry);
    if (EXD_UNLIKELY(length >= 0x80)) return take_long_entry(how, wanted, map, cell);
    const size_t size = length + 2, value_size = entry[value_at - 1];
    if (EXD_UNLIKELY(size > left)) return false;
    const bool is_right = !(difference(how, wanted, entry + 2) | (size ^ (value_at + value_size)));
    *cell = (exd_cell){entry + value_at, value_size};
    map->next = entry + (size & -(size_t)is_right);
    __builtin_prefetch(entry + 2 * (size_t)CACHE_LINE);
    return is_right;
}

static EXD_INLINE exd_row_set sweep_in(comparison how, exd_span head, cursor *restrict maps,
                                       size_t count, exd_cell *restrict cells) {
    const pattern wanted = pattern_of(how, head);
    exd_row_set found = 0;
    exd_cell *cell = cells + count;
    for (cursor *map = maps + count; map > maps;)
        found = 2 * found + take_guessed(how, &wanted, --map, --cell);
    return found;
}

/* Takes one key's entries from the maps that start with it, and returns which those are. */
EXD_NOINLINE static exd_row_set sweep(exd_span head, cursor *maps, size_t count, exd_cell *cells) {
    if (head.size < WORD) return sweep_in(IN_A_WORD, head, maps, count, cells);
    if (head.size <= 2 * (size_t)WORD) return sweep_in(IN_TWO_WORDS, head, maps, count, cells);
    switch ((head.size + BLOCK - 1) / BLOCK) {
    case 2: return sweep_in(2, head, maps, count, cells);
    case 3: return sweep_in(3, head, maps, count, cells);
    case 4: return sweep_in(4, head, maps, count, cells);
    case 5: return sweep_in(5, head, maps, count, cells);
    default: return sweep_in(MOST_BLOCKS, head, maps, count, cells);
    }
}

/* Returns how many entries were taken. */
static size_t follow(const exd_key_order *order, const exd_chunk *chunk, exd_span *maps) {
    exd_cell unwanted[EXD_CHUNK_RECORDS];
    cursor cursors[EXD_CHUNK_RECORDS];
    for (size_t i = 0; i < chunk->count; i++)
        cursors[i] =
            (cursor){maps[i].data, maps[i].size > 0 ? maps[i].data + maps[i].size : maps[i].data};
    size_t taken = 0;
    for (const guess *next = order->guesses; next < order->guesses + order->count; next++) {
        const bool is_wanted = next->slot != EXD_NO_KEY;
        /* A key that is in the order twice would lose its cells to the second sweep. */
        if (is_wanted && chunk->found[next->slot]) continue;
        exd_cell *cells = is_wanted ? chunk->cells + next->slot * chunk->stride : unwanted;
        const exd_row_set found = sweep(next->head, cursors, chunk->count, cells);
        if (is_wanted) chunk->found[next->slot] = found;
        taken += exd_row_count(found);
    }
    for (size_t i = 0; i < chunk->count; i++)
        maps[i] = (exd_span){cursors[i].next, (size_t)(cursors[i].end - cursors[i].next)};
    return taken;
}

void exd_key_order_follow(exd_key_order *order, const exd_chunk *chunk, exd_span *maps) {
    if (!order->keys) return;
    exd_span wholes[EXD_CHUNK_RECORDS];
    memcpy(wholes, maps, chunk->count * sizeof *maps);
    bool keeps_guessing = order->count > 0 || learn_from(order, chunk->count, wholes, maps);
    if (keeps_guessing) {
        const size_t taken = follow(order, chunk, maps);
        order->poor_chunks = pays(taken, order->count * chunk->count) ? 0 : order->poor_chunks + 1;
        keeps_guessing =
            order->poor_chunks < MOST_POOR_CHUNKS && learn_from(order, chunk->count, wholes, maps);
    }
    if (!keeps_guessing) order->keys = NULL;
}
