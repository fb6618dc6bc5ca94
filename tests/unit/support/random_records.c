#include "support/random_records.h"

#include "support/outcome.h"

enum { STRINGS = 1, FLOATS = 2, INT64S = 3 };

static size_t random_count(uint64_t *seed) {
    return test_random_below(seed, test_one_in(seed, 8) ? 90 : 5);
}

static exd_span random_bytes(uint64_t *seed, size_t size) {
    uint8_t bytes[200];
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)test_random(seed);
    return test_join((exd_span){bytes, size}, (exd_span){0});
}

/* Now and then a field that no reader knows follows. */
static exd_span field(uint64_t *seed, uint32_t number, exd_span payload) {
    const exd_span known = test_field(number, payload);
    return test_one_in(seed, 150) ? test_join(known, test_field(9, random_bytes(seed, 3))) : known;
}

static exd_span random_value(uint64_t *seed, uint32_t kind) {
    if (kind == FLOATS) return random_bytes(seed, sizeof(float));
    if (kind == INT64S) return test_varint(test_random(seed) >> test_random_below(seed, 64));
    return field(seed, 1,
                 random_bytes(seed, test_random_below(seed, test_one_in(seed, 9) ? 200 : 12)));
}

static exd_span random_feature(uint64_t *seed, uint32_t kind, size_t count) {
    const bool is_unpacked = kind != STRINGS && test_one_in(seed, 20);
    exd_span values = {0};
    for (size_t i = 0; i < count; i++) {
        if (is_unpacked) values = test_join(values, test_varint(kind == FLOATS ? 0x0d : 0x08));
        values = test_join(values, random_value(seed, kind));
    }
    const bool is_packed = kind != STRINGS && !is_unpacked && count > 0;
    return field(seed, kind, is_packed ? field(seed, 1, values) : values);
}

static exd_span int64s(const size_t *numbers, size_t count) {
    exd_span values = {0};
    for (size_t i = 0; i < count; i++) values = test_join(values, test_varint(numbers[i]));
    return test_field(INT64S, test_field(1, values));
}

static void add(uint64_t *seed, exd_span *map, const char *key, exd_span value) {
    const exd_span key_field = field(seed, 1, exd_span_of(key));
    exd_span value_field = field(seed, 2, value);
    if (test_one_in(seed, 60)) value_field = test_join(value_field, test_field(2, (exd_span){0}));
    const exd_span entry = field(seed, 1,
                                 test_one_in(seed, 60) ? test_join(value_field, key_field)
                                                       : test_join(key_field, value_field));
    *map = test_one_in(seed, 2) ? test_join(*map, entry) : test_join(entry, *map);
}

static void maybe_add(uint64_t *seed, exd_span *map, const char *key, uint32_t kind, size_t count) {
    if (!test_one_in(seed, 5)) add(seed, map, key, random_feature(seed, kind, count));
}

static void add_plain_features(uint64_t *seed, exd_span *map) {
    maybe_add(seed, map, "a", INT64S, 1);
    maybe_add(seed, map, "b", FLOATS, 1);
    maybe_add(seed, map, "c", STRINGS, 1);
    maybe_add(seed, map, "d", INT64S, 2);
    maybe_add(seed, map, "e", STRINGS, random_count(seed));
    maybe_add(seed, map, "a key that no spec asks for, and a long one", FLOATS, 1);
    add(seed, map, "f",
        test_one_in(seed, 6) ? (exd_span){0} : random_feature(seed, INT64S, random_count(seed)));
}

static void add_features_with_parts(uint64_t *seed, exd_span *map) {
    const size_t x = test_random_below(seed, 9);
    const size_t y = test_random_below(seed, 9);
    maybe_add(seed, map, "g", FLOATS, 2 * random_count(seed));
    maybe_add(seed, map, "h", STRINGS, random_count(seed));
    add(seed, map, "i", int64s((const size_t[]){x, y, x}, 3));
    add(seed, map, "j", int64s((const size_t[]){y, x, 0}, 3));
    add(seed, map, "k", random_feature(seed, STRINGS, 3));
    if (test_one_in(seed, 4)) return;
    add(seed, map, "l", random_feature(seed, FLOATS, 2 * (x + y)));
    add(seed, map, "n", int64s((const size_t[]){x, 0, y}, 3));
    add(seed, map, "m", int64s((const size_t[]){0, x % 4, 3}, 3));
    add(seed, map, "o", random_feature(seed, STRINGS, 2));
    add(seed, map, "r", int64s((const size_t[]){x, x + y}, 2));
    add(seed, map, "q", int64s((const size_t[]){y, x + y + 1}, 2));
    add(seed, map, "p", int64s((const size_t[]){0, x % 3}, 2));
}

/* Pairs of int16: one serialized in "A" and one raw in "B"; serialized rows of them in "y", and
 * deflated ones in "z". */
static void add_arrays(uint64_t *seed, exd_span *map) {
    static const uint8_t deflated[] = {0x78, 0x9c, 0x63, 0x64, 0x60, 0x62,
                                       0x00, 0x00, 0x00, 0x0c, 0x00, 0x04};
    const exd_span pair = test_field(2, exd_span_of("\x08\x02"));
    exd_span tensors = exd_span_of(""), streams = tensors;
    for (size_t rows = test_random_below(seed, 4); rows > 0; rows--) {
        const exd_span first = test_field(2, test_join(test_varint(0x08), test_varint(rows)));
        const exd_span head =
            test_join(exd_span_of("\x08\x05"), test_field(2, test_join(first, pair)));
        const exd_span tensor = test_join(head, test_field(4, random_bytes(seed, 4 * rows)));
        tensors = test_join(tensors, field(seed, 1, tensor));
        streams = test_join(streams, field(seed, 1, (exd_span){deflated, sizeof deflated}));
    }
    const exd_span vector = test_join(exd_span_of("\x08\x05"), test_field(2, pair));
    const exd_span serialized = test_join(vector, field(seed, 4, random_bytes(seed, 4)));
    add(seed, map, "A", field(seed, STRINGS, field(seed, 1, serialized)));
    add(seed, map, "B", field(seed, STRINGS, field(seed, 1, random_bytes(seed, 4))));
    add(seed, map, "y", field(seed, STRINGS, tensors));
    add(seed, map, "z", field(seed, STRINGS, streams));
}

static exd_span random_feature_lists(uint64_t *seed) {
    static const char *const keys[] = {"t", "u", "v", "w", "x"};
    exd_span lists[EXD_COUNT_OF(keys)] = {{0}};
    for (size_t steps = test_random_below(seed, 5); steps > 0; steps--) {
        const size_t lengths[] = {test_random_below(seed, 3), test_random_below(seed, 3)};
        const exd_span features[] = {
            random_feature(seed, INT64S, 2),
            test_one_in(seed, 6) ? (exd_span){0} : random_feature(seed, FLOATS, random_count(seed)),
            random_feature(seed, STRINGS, random_count(seed)),
            random_feature(seed, INT64S, lengths[0] + lengths[1]),
            int64s(lengths, 2),
        };
        for (size_t i = 0; i < EXD_COUNT_OF(keys); i++)
            lists[i] = test_join(lists[i], field(seed, 1, features[i]));
    }
    exd_span map = {0};
    for (size_t i = test_random_below(seed, 3); i < EXD_COUNT_OF(keys); i++)
        add(seed, &map, keys[i], lists[i]);
    return map;
}

exd_span test_random_record(uint64_t *seed, bool is_sequence) {
    exd_span map = {0};
    add_plain_features(seed, &map);
    if (!is_sequence) add_features_with_parts(seed, &map);
    if (!is_sequence && !test_one_in(seed, 4)) add_arrays(seed, &map);
    const exd_span record = field(seed, 1, map);
    return is_sequence ? test_join(record, field(seed, 2, random_feature_lists(seed))) : record;
}

exd_span test_damaged_record(uint64_t *seed, exd_span record) {
    if (record.size == 0) return exd_span_of("\xff");
    const size_t at = test_random_below(seed, record.size);
    const exd_span front = exd_span_take(&record, at);
    if (test_one_in(seed, 8)) return front;
    const uint8_t changed = (uint8_t)(record.data[0] ^ 1U << test_random_below(seed, 8));
    exd_span_advance(&record, 1);
    return test_join(test_join(front, (exd_span){&changed, 1}), record);
}

exd_span test_random_list(uint64_t *seed, bool is_damaged) {
    const size_t count = test_random_below(seed, 7);
    const size_t damaged = is_damaged ? test_random_below(seed, count + 1) : SIZE_MAX;
    exd_span list = exd_span_of("");
    for (size_t i = 0; i < count; i++) {
        exd_span part = test_random_record(seed, false);
        if (i == damaged) part = test_damaged_record(seed, part);
        list = test_join(list, test_field(test_random_below(seed, 4) == 0 ? 2 : 1, part));
    }
    return damaged == count && count > 0 ? test_damaged_record(seed, list) : list;
}

void test_compare_paths_with_damage(exd_plan *plan, exd_span *spans, size_t count, uint64_t *seed,
                                    size_t trials) {
    const exd_records records = {.spans = spans, .count = count};
    const exd_decode_options options = exd_decode_defaults();
    assert_int_equal(test_outcome_of(plan, &records, &options).code, 0);
    assert_true(test_paths_agree(plan, &records, false));

    while (trials-- > 0) {
        exd_span *chosen = &spans[test_random_below(seed, count)];
        const exd_span intact = *chosen, damaged = test_damaged_record(seed, intact);
        *chosen = test_before_guard_page(damaged.data, damaged.size);
        assert_true(test_paths_agree(plan, &records, true));
        *chosen = intact;
    }
}
