#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/c_locale.h"
#include "base/compiler.h"
#include "base/size.h"
#include "base/vector.h"

/* Table 3-7 of the Unicode standard: the second byte rules out overlong forms and surrogates. */
size_t exd_utf8_length(exd_span bytes) {
    if (bytes.size == 0) return 0;
    const uint8_t lead = bytes.data[0];
    if (lead < 0x80) return 1;
    if (lead < 0xc2 || lead > 0xf4) return 0;
    const size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (bytes.size < length) return 0;

    const unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    const unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (bytes.data[1] < low || bytes.data[1] > high) return 0;
    for (size_t i = 2; i < length; i++)
        if (!exd_utf8_continues(bytes.data[i])) return 0;
    return length;
}

static exd_mask match_non_ascii(exd_vector bytes) {
    return (exd_mask)bytes < 0;
}

/* Whether any of 16 bytes breaks the same table, given the three bytes before it. */
static bool has_utf8_fault(const uint8_t *at) {
    const exd_vector byte = exd_vector_load(at), lead = exd_vector_load(at - 1);
    const exd_mask must_continue =
        (lead >= 0xc0) | (exd_vector_load(at - 2) >= 0xe0) | (exd_vector_load(at - 3) >= 0xf0);
    const exd_mask continues = (byte & 0xc0) == 0x80;
    const exd_mask below_a0 = (byte & 0x20) == 0, below_90 = (byte & 0x30) == 0;
    return exd_mask_any((must_continue ^ continues) | ((lead & 0xfe) == 0xc0) | (lead >= 0xf5) |
                        ((lead == 0xe0) & below_a0) | ((lead == 0xed) & ~below_a0) |
                        ((lead == 0xf0) & below_90) | ((lead == 0xf4) & ~below_90));
}

/* The fast path. The bytes before `at` are valid, and at least three. Returns the start of a
 * character before which all are valid. */
static size_t skip_valid_vectors(exd_span bytes, size_t at) {
    for (; bytes.size - at >= EXD_VECTOR_SIZE; at += EXD_VECTOR_SIZE) {
        const uint8_t *next = bytes.data + at;
        const exd_vector near = exd_vector_load(next - 3) | exd_vector_load(next);
        if (exd_mask_any(match_non_ascii(near)) && has_utf8_fault(next)) break;
    }
    do at--;
    while (exd_utf8_continues(bytes.data[at]));
    return at;
}

/* Returns the start of the first character at or after `goal`, or of a fault before that. */
static size_t skip_characters(exd_span bytes, size_t at, size_t goal) {
    for (size_t length = 1; at < goal && length > 0; at += length)
        length = exd_utf8_length((exd_span){bytes.data + at, bytes.size - at});
    return at;
}

size_t exd_utf8_valid_size(exd_span bytes) {
    size_t at = exd_span_find(bytes, match_non_ascii);
    if (bytes.size - at >= EXD_VECTOR_SIZE) {
        at = skip_characters(bytes, at, 3);
        if (at >= 3) at = skip_valid_vectors(bytes, at);
    }
    return skip_characters(bytes, at, bytes.size);
}

size_t exd_utf8_count(exd_span text) {
    size_t count = 0;
    while (text.size > 0) { /* Counting in a byte makes the best vector code. */
        const exd_span part = exd_span_take(&text, exd_size_min(text.size, 15 * EXD_VECTOR_SIZE));
        uint8_t starts = 0;
        for (size_t i = 0; i < part.size; i++) starts += (uint8_t)!exd_utf8_continues(part.data[i]);
        count += starts;
    }
    return count;
}

bool exd_utf8_is_valid(exd_span bytes) {
    return exd_utf8_valid_size(bytes) == bytes.size;
}

/* No character starts inside another, so only one that starts just before the cut can cross it. */
size_t exd_utf8_prefix_size(exd_span bytes, size_t most) {
    if (bytes.size <= most) return bytes.size;
    for (size_t at = most - exd_size_min(most, 3); at < most; at++) {
        if (at + exd_utf8_length((exd_span){bytes.data + at, bytes.size - at}) > most) return at;
    }
    return most;
}

size_t exd_utf8_encode(uint32_t code, uint8_t out[4]) {
    static const uint8_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return 0;
    const size_t size = 1U + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = size - 1; i > 0; i--, code >>= 6) out[i] = 0x80 | (code & 0x3f);
    out[0] = (uint8_t)(lead[size] | code);
    return size;
}

bool exd_has_controls(exd_span bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        const uint8_t byte = bytes.data[i];
        if (byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r') return true;
    }
    return false;
}

bool exd_is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0) names++;
    return *names != NULL;
}

exd_span exd_without_byte_order_mark(exd_span text) {
    const exd_span mark = exd_span_of("\xef\xbb\xbf");
    if (exd_span_starts_with(text, mark)) exd_span_advance(&text, mark.size);
    return text;
}

bool exd_looks_like_utf16(exd_span text) {
    if (exd_span_starts_with(text, exd_span_of("\xff\xfe")) ||
        exd_span_starts_with(text, exd_span_of("\xfe\xff")))
        return true;
    const uint8_t *at = text.data;
    return text.size >= 4 && !at[0] != !at[1] && !at[0] == !at[2] && !at[1] == !at[3];
}

static bool is_printable(const uint8_t *character, size_t length) {
    if (length == 1) return character[0] >= 0x20 && character[0] != 0x7f;
    if (length == 2) return character[0] != 0xc2 || character[1] >= 0xa0; /* C1 controls */
    if (length == 3) {
        const unsigned point =
            (character[0] & 0xfU) << 12 | (character[1] & 0x3fU) << 6 | (character[2] & 0x3fU);
        const bool is_invisible = (point >= 0x200b && point <= 0x200f) || point == 0xfeff;
        const bool moves_text =
            (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
        return !is_invisible && !moves_text;
    }
    return length == 4;
}

bool exd_is_printable(exd_span bytes) {
    while (bytes.size > 0) {
        const size_t length = exd_utf8_length(bytes);
        if (!is_printable(bytes.data, length)) return false;
        exd_span_advance(&bytes, length);
    }
    return true;
}

/* Above the ASCII controls, only these bytes start a character that is not printable. */
static exd_mask match_suspect(exd_vector bytes) {
    return (bytes == 0x7f) | (bytes == 0xc2) | (bytes == 0xe2) | (bytes == 0xef);
}

bool exd_has_unsafe_character(exd_span bytes) {
    if (!exd_utf8_is_valid(bytes)) return true;
    for (size_t at; (at = exd_span_find(bytes, match_suspect)) < bytes.size;) {
        exd_span_advance(&bytes, at);
        const exd_span character = exd_span_take(&bytes, exd_utf8_length(bytes));
        if (!is_printable(character.data, character.size)) return true;
    }
    return false;
}

exd_short_text exd_quote(exd_span bytes) {
    enum { LONGEST_CHARACTER = 4 };
    exd_short_text quoted = {"\""};
    char *out = quoted.text + 1;
    const char *last = quoted.text + sizeof quoted.text - sizeof "\"..." - LONGEST_CHARACTER;
    while (bytes.size > 0 && out <= last) {
        size_t length = exd_utf8_length(bytes);
        if (is_printable(bytes.data, length)) {
            if (bytes.data[0] == '"' || bytes.data[0] == '\\') *out++ = '\\';
            out = mempcpy(out, bytes.data, length);
        } else {
            out += snprintf(out, LONGEST_CHARACTER + 1, "\\x%02x", bytes.data[0]);
            length = 1;
        }
        exd_span_advance(&bytes, length);
    }
    (void)snprintf(out, sizeof "\"...", "\"%s", bytes.size > 0 ? "..." : "");
    return quoted;
}

exd_short_text exd_quote_path(const char *path) {
    enum { LONGEST = 100 };
    const size_t length = strlen(path);
    if (length <= LONGEST) return exd_quote(exd_span_of(path));
    const char *end = path + length - (LONGEST - strlen("..."));
    char shortened[LONGEST + 1];
    (void)snprintf(shortened, sizeof shortened, "...%s", end);
    return exd_quote(exd_span_of(shortened));
}

exd_short_text exd_count_text(uint64_t count, const char *noun) {
    exd_short_text string;
    (void)snprintf(string.text, sizeof string.text, "%" PRIu64 " %s%s", count, noun,
                   count == 1 ? "" : "s");
    return string;
}

exd_short_text exd_bytes_text(size_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < EXD_KIB) return exd_count_text(bytes, "byte");
    size_t unit = 0;
    size_t unit_size = EXD_KIB;
    for (; bytes / unit_size >= 1024; unit++) unit_size *= 1024;
    exd_short_text string;
    exd_snprintf(string.text, sizeof string.text, "%.*f %s", bytes % unit_size ? 1 : 0,
                 (double)bytes / (double)unit_size, units[unit]);
    return string;
}

void exd_add_alternative(exd_short_text *list, const char *word, size_t index, bool is_last) {
    const char *joint = is_last ? " or " : ", ";
    const size_t used = strlen(list->text);
    (void)snprintf(list->text + used, sizeof list->text - used, "%s%s", index ? joint : "", word);
}

size_t exd_whole_number(exd_span text) {
    size_t number = text.size > 0 ? 0 : SIZE_MAX;
    for (size_t i = 0; i < text.size; i++) {
        const size_t digit = (size_t)(text.data[i] - '0');
        number = digit > 9 ? SIZE_MAX : exd_size_add(exd_size_mul(number, 10), digit);
    }
    return number;
}

enum { MAX_COMPARED = 64, MAX_DISTANCE = 3 };

static unsigned fold(uint8_t byte) {
    if (byte == '-' || byte == ' ') return '_';
    return byte >= 'A' && byte <= 'Z' ? byte + (unsigned)('a' - 'A') : byte;
}

/* Edits between two short texts. Swapping neighbours is one edit; letter case costs nothing. */
static size_t edit_distance(exd_span a, exd_span b) {
    uint8_t cost[MAX_COMPARED + 1][MAX_COMPARED + 1];
    for (size_t j = 0; j <= b.size; j++) cost[0][j] = (uint8_t)j;
    for (size_t i = 1; i <= a.size; i++) {
        cost[i][0] = (uint8_t)i;
        size_t least = i;
        for (size_t j = 1; j <= b.size; j++) {
            size_t best = cost[i - 1][j - 1] + (size_t)(fold(a.data[i - 1]) != fold(b.data[j - 1]));
            best = exd_size_min(best, exd_size_min(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && fold(a.data[i - 1]) == fold(b.data[j - 2]) &&
                fold(a.data[i - 2]) == fold(b.data[j - 1]))
                best = exd_size_min(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)best;
            least = exd_size_min(least, best);
        }
        if (least > MAX_DISTANCE) return SIZE_MAX;
    }
    return cost[a.size][b.size];
}

void exd_nearest_offer(exd_nearest *nearest, exd_span candidate) {
    exd_span a = nearest->wanted;
    exd_span b = candidate;
    const size_t longer = exd_size_max(a.size, b.size);
    const size_t allowed = exd_size_min(MAX_DISTANCE, (longer + 1) / 3);
    if (longer - exd_size_min(a.size, b.size) > allowed) return;

    /* A shared start or end changes no distance, and long keys are mostly that. */
    while (a.size > 0 && b.size > 0 && a.data[0] == b.data[0]) {
        exd_span_advance(&a, 1);
        exd_span_advance(&b, 1);
    }
    while (a.size > 0 && b.size > 0 && a.data[a.size - 1] == b.data[b.size - 1]) {
        a.size--;
        b.size--;
    }
    if (a.size > MAX_COMPARED || b.size > MAX_COMPARED) return;
    const size_t distance = edit_distance(a, b);
    if (distance > allowed || (nearest->best.data && distance >= nearest->distance)) return;
    nearest->best = candidate;
    nearest->distance = distance;
}

exd_key_list_string exd_key_list_text(const exd_key_list *list) {
    exd_key_list_string string = {""};
    /* What is left must hold one more key, and the count. */
    const char *const full = string.text + sizeof string.text - 2 * sizeof(exd_short_text);
    char *out = string.text;
    size_t shown = 0;
    for (; shown < exd_size_min(list->count, EXD_LISTED_KEYS) && out < full; shown++) {
        if (shown > 0) out = stpcpy(out, shown + 1 < list->count ? ", " : " and ");
        out = stpcpy(out, exd_quote(list->first[shown]).text);
    }
    if (shown < list->count)
        (void)snprintf(out, sizeof(exd_short_text) / 2, " and %zu more", list->count - shown);
    return string;
}
