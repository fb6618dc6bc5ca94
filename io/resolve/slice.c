#include "io/resolve/slice.h"

#include <math.h>

#include "base/fields.h"
#include "base/size.h"
#include "base/text.h"

/* ---- Reading ---- */

static void skip_spaces(exd_span *text) {
    while (text->size > 0 && text->data[0] == ' ') exd_span_advance(text, 1);
}

static bool take_word(exd_span *text, const char *word) {
    skip_spaces(text);
    const size_t size = strlen(word);
    if (text->size < size || memcmp(text->data, word, size) != 0) return false;
    exd_span_advance(text, size);
    return true;
}

/* Appends digits to `*value`, and returns how many there were. As in Python, they may be grouped by
 * underscores. */
static int take_digits(exd_span *text, double *value) {
    int count = 0;
    for (; text->size > 0; exd_span_advance(text, 1)) {
        const uint8_t byte = text->data[0];
        if (byte == '_' && count > 0) continue;
        if (byte < '0' || byte > '9') break;
        *value = *value * 10 + (byte - '0');
        count++;
    }
    return count;
}

/* False if it is malformed, or has another unit than the bound before it. A bound with no unit has
 * the other's. */
static bool take_bound(exd_span *text, exd_slice_bound *bound, exd_slice_unit *unit) {
    const bool is_negative = take_word(text, "-");
    int digits = take_digits(text, &bound->value);
    const bool has_point = take_word(text, ".");
    if (has_point) {
        const int decimals = take_digits(text, &bound->value);
        bound->value /= pow(10, decimals);
        digits += decimals;
    }
    if (is_negative) bound->value = -bound->value;
    bound->is_given = digits > 0;
    if (!bound->is_given) return !is_negative && !has_point;

    const exd_slice_unit before = *unit;
    if (take_word(text, "%")) {
        *unit = EXD_IN_PERCENT;
    } else if (take_word(text, "shard")) {
        *unit = EXD_IN_SHARDS;
    }
    return isfinite(bound->value) && (before == EXD_IN_RECORDS || before == *unit);
}

static bool is_whole(exd_slice_bound bound) {
    return bound.value == floor(bound.value);
}

static bool take_bounds(exd_span *text, exd_slice *slice) {
    if (!take_bound(text, &slice->from, &slice->unit)) return false;
    if (take_word(text, ":")) {
        if (!take_bound(text, &slice->to, &slice->unit)) return false;
    } else if (slice->unit == EXD_IN_SHARDS) {
        const double next = slice->from.value + 1;
        slice->to = (exd_slice_bound){.is_given = next != 0, .value = next};
    } else {
        return false;
    }
    return take_word(text, "]") &&
           (slice->unit == EXD_IN_PERCENT || (is_whole(slice->from) && is_whole(slice->to)));
}

exd_error *exd_slice_take(exd_span *text, exd_slice *out) {
    skip_spaces(text);
    const exd_span whole = *text;
    size_t size = 0;
    while (size < text->size && text->data[size] != '[' && text->data[size] != '+') size++;
    *out = (exd_slice){.split = exd_trim(exd_span_take(text, size))};
    bool is_valid = take_word(text, "[") ? take_bounds(text, out) : out->split.size > 0;
    out->text = (exd_span){whole.data, whole.size - text->size};
    const bool has_plus = take_word(text, "+");
    skip_spaces(text);
    if (is_valid && has_plus == (text->size > 0)) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST,
                         "%s is no split; write one as \"train\", \"train[:80%%]\", "
                         "\"train[100:-100]\", \"train+test\", or \"[:80%%]\" for files that have "
                         "no splits",
                         exd_quote(whole).text);
}

/* ---- Applying ---- */

/* Where a bound lies among `count` records or shards. False if that is beyond them. TFDS rounds a
 * half to the even number, as nearbyint() does. */
static bool place(exd_slice_bound bound, exd_slice_unit unit, uint64_t count, uint64_t *out) {
    if (!bound.is_given) return true;
    const bool is_percent = unit == EXD_IN_PERCENT;
    if (fabs(bound.value) > (is_percent ? 100 : (double)count)) return false;
    const double at = is_percent ? nearbyint(bound.value * (double)count / 100) : bound.value;
    const uint64_t distance = exd_size_min((uint64_t)fabs(at), count);
    *out = at < 0 ? count - distance : distance;
    return true;
}

exd_error *exd_slice_range(const exd_slice *slice, const uint64_t *firsts, exd_record_range *out) {
    const bool has_shards = slice->unit == EXD_IN_SHARDS;
    firsts += slice->first_file;
    const size_t files = slice->end_file - slice->first_file;
    const uint64_t count = has_shards ? files : firsts[files] - firsts[0];
    uint64_t begin = 0, end = count;
    if (!place(slice->from, slice->unit, count, &begin) ||
        !place(slice->to, slice->unit, count, &end)) {
        return exd_error_new(EXD_INVALID_REQUEST, "the split %s goes beyond the %s that there are",
                             exd_quote(slice->text).text,
                             exd_count_text(count, has_shards ? "shard" : "record").text);
    }
    end = exd_size_max(begin, end);
    *out = has_shards ? (exd_record_range){firsts[begin], firsts[end]}
                      : (exd_record_range){firsts[0] + begin, firsts[0] + end};
    return NULL;
}
