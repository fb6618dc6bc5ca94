#include <stdlib.h>

#include <jansson.h>

#include "support/testing.h"
#include "wire/field.h"

/* Zeroed memory that stays reachable. LeakSanitizer cannot follow an arena's mapped chunks. */
static void *forever(size_t size) {
    static struct kept {
        struct kept *older;
        uint8_t bytes[];
    } * newest;
    struct kept *kept = calloc(1, sizeof *kept + size);
    if (!kept) abort();
    kept->older = newest;
    newest = kept;
    return kept->bytes;
}

static exd_span keep(const void *bytes, size_t size) {
    return (exd_span){memcpy(forever(size + 1), bytes, size), size};
}

exd_span test_json(const char *text) {
    const size_t size = strlen(text);
    char *json = forever(size + 1);
    for (size_t i = 0; i <= size; i++) json[i] = (char)(text[i] == '\'' ? '"' : text[i]);
    return (exd_span){(const uint8_t *)json, size};
}

exd_span test_join(exd_span first, exd_span second) {
    uint8_t *joined = forever(first.size + second.size);
    if (first.size > 0) memcpy(joined, first.data, first.size);
    if (second.size > 0) memcpy(joined + first.size, second.data, second.size);
    return (exd_span){joined, first.size + second.size};
}

exd_span test_varint(uint64_t value) {
    uint8_t bytes[EXD_MAX_VARINT_SIZE];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7) bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    return keep(bytes, size);
}

exd_span test_field(uint32_t number, exd_span payload) {
    const exd_span tag = test_varint(number << 3 | EXD_WIRE_DELIMITED);
    return test_join(test_join(tag, test_varint(payload.size)), payload);
}

static exd_span encode_item(const json_t *item) {
    if (json_is_integer(item)) return test_varint((uint64_t)json_integer_value(item));
    if (json_is_string(item))
        return test_field(1, keep(json_string_value(item), json_string_length(item)));
    const float number = (float)json_real_value(item);
    return keep(&number, sizeof number);
}

static exd_span encode_feature(const json_t *list) {
    exd_span items = {0};
    if (json_is_null(list)) return items;
    if (json_is_string(list)) {
        const char *kind = json_string_value(list);
        return test_field(strcmp(kind, "string") == 0  ? 1
                          : strcmp(kind, "float") == 0 ? 2
                                                       : 3,
                          items);
    }
    assert_int_not_equal(json_array_size(list), 0);
    for (size_t i = 0; i < json_array_size(list); i++)
        items = test_join(items, encode_item(json_array_get(list, i)));
    const json_t *first = json_array_get(list, 0);
    if (json_is_string(first)) return test_field(1, items);
    return test_field(json_is_real(first) ? 2 : 3, test_field(1, items));
}

static exd_span encode_feature_list(const json_t *steps) {
    exd_span list = {0};
    for (size_t i = 0; i < json_array_size(steps); i++)
        list = test_join(list, test_field(1, encode_feature(json_array_get(steps, i))));
    return list;
}

static exd_span encode_map(const char *text, exd_span (*encode_value)(const json_t *)) {
    json_t *object = json_loads((const char *)test_json(text).data, JSON_ALLOW_NUL, NULL);
    assert_non_null(object);
    exd_span map = {0};
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        const exd_span entry =
            test_join(test_field(1, exd_span_of(key)), test_field(2, encode_value(value)));
        map = test_join(map, test_field(1, entry));
    }
    json_decref(object);
    return map;
}

exd_span test_example(const char *features) {
    return test_field(1, encode_map(features, encode_feature));
}

exd_span test_sequence_example(const char *context, const char *lists) {
    return test_join(test_example(context), test_field(2, encode_map(lists, encode_feature_list)));
}
