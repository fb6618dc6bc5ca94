/* Users' bytes as text in messages. */
#ifndef EXD_BASE_TEXT_H
#define EXD_BASE_TEXT_H

#include "base/span.h"

/* The length of the valid UTF-8 character that starts `bytes`, or 0. */
size_t exd_utf8_length(exd_span bytes);
/* The size of the longest start that is valid. */
size_t exd_utf8_valid_size(exd_span bytes);
bool exd_utf8_is_valid(exd_span bytes);
/* The number of characters in valid text. */
size_t exd_utf8_count(exd_span text);
static inline bool exd_utf8_continues(uint8_t byte) {
    return (byte & 0xc0) == 0x80;
}
/* The size of the longest start, of `most` bytes or fewer, that cuts no character. */
size_t exd_utf8_prefix_size(exd_span bytes, size_t most);
/* Writes a character and returns its length, which is 0 for a surrogate or a code too large. */
size_t exd_utf8_encode(uint32_t code, uint8_t out[4]);
/* Whether there is a byte below a space, other than a tab or a line break: a sign of binary
 * data. */
bool exd_has_controls(exd_span bytes);
/* Whether it is UTF-8 with no character that is invisible or could steer a terminal. */
bool exd_is_printable(exd_span bytes);
/* Whether it has such a character that JSON does not escape anyway, or is not UTF-8. */
bool exd_has_unsafe_character(exd_span bytes);
static inline bool exd_is_one_of(uint8_t byte, const char *set) {
    return byte != '\0' && strchr(set, byte) != NULL;
}
/* `names` ends with NULL. */
bool exd_is_among(const char *name, const char *const *names);

/* The text after its UTF-8 byte-order mark, if it has one. */
exd_span exd_without_byte_order_mark(exd_span text);
/* Whether text that should start in ASCII has a UTF-16 byte-order mark, or a zero in every other
 * byte. */
bool exd_looks_like_utf16(exd_span text);

/* Returned by value, so that a call can stand among printf arguments: exd_quote(key).text. */
typedef struct exd_short_text {
    char text[112];
} exd_short_text;

/* In double quotes, cut with "..." if long. Controls, direction overrides and bytes that are not
 * UTF-8 become \xNN, so the result is safe in a log line and on a terminal. */
exd_short_text exd_quote(exd_span bytes);
/* The same, but a long path loses its start, since its end says more. */
exd_short_text exd_quote_path(const char *path);

/* "1 value", "3 values". */
exd_short_text exd_count_text(uint64_t count, const char *noun);

/* "512 bytes", "1.5 MiB". */
exd_short_text exd_bytes_text(size_t bytes);
/* Appends word number `index` to a list of alternatives, such as "a, b or c". */
void exd_add_alternative(exd_short_text *list, const char *word, size_t index, bool is_last);

/* The number that decimal digits spell; SIZE_MAX for any other text, and past that. */
size_t exd_whole_number(exd_span text);

/* Finds what a misspelt name was meant to be: start with {.wanted = name}, then offer each
 * candidate. `best.data` stays NULL if none is close. */
typedef struct exd_nearest {
    exd_span wanted;
    exd_span best;
    size_t distance;
} exd_nearest;

void exd_nearest_offer(exd_nearest *nearest, exd_span candidate);

/* The first few of any number of keys, for a message. Start with {0}. */
enum { EXD_LISTED_KEYS = 6 };

typedef struct exd_key_list {
    size_t count;
    exd_span first[EXD_LISTED_KEYS]; /* Borrowed. */
} exd_key_list;

static inline void exd_key_list_add(exd_key_list *list, exd_span key) {
    if (list->count < EXD_LISTED_KEYS) list->first[list->count] = key;
    list->count++;
}

typedef struct exd_key_list_string {
    char text[4 * sizeof(exd_short_text)];
} exd_key_list_string;

/* Such as: "a", "b" and 7 more. Fewer are shown if they are long. */
exd_key_list_string exd_key_list_text(const exd_key_list *list);

#endif
