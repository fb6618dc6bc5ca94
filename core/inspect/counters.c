#include "inspect/counters.h"

#include <math.h>
#include <stdio.h>

#include "base/compiler.h"
#include "stats/number.h"
#include "wire/tensor_proto.h"

/* ---- Serialized tensors ---- */

static void merge_summaries(exd_tensor_summary *summary, const exd_tensor_summary *other) {
    if (!other->has_any) return;
    if (!summary->has_any) *summary = *other;
    if (summary->dtype != other->dtype) summary->dtype = EXD_NO_DTYPE;
    if (!other->has_shape || summary->rank != other->rank) summary->has_shape = false;
    for (size_t i = 0; i < summary->rank; i++)
        if (summary->shape[i] != other->shape[i]) summary->shape[i] = -1;
}

static void add_tensor(exd_tensor_summary *summary, exd_span tensor) {
    exd_tensor_proto read;
    exd_tensor_summary one = {.has_any = true};
    if (exd_read_tensor_proto(tensor, &read) == EXD_WIRE_OK) {
        one.dtype = exd_dtype_numbered(read.dtype);
        one.has_shape = read.is_shape_known && read.rank <= EXD_MAX_SUMMARY_RANK;
        one.rank = one.has_shape ? (uint8_t)read.rank : 0;
    }
    for (size_t i = 0; i < one.rank; i++)
        one.shape[i] = read.shape[i] <= INT32_MAX ? (int32_t)read.shape[i] : -1;
    merge_summaries(summary, &one);
}

void exd_tensor_summary_shape(const exd_tensor_summary *summary, int64_t *shape) {
    for (size_t i = 0; i < summary->rank; i++) shape[i] = summary->shape[i];
}

exd_short_text exd_tensor_summary_text(const exd_tensor_summary *summary) {
    int64_t shape[EXD_MAX_SUMMARY_RANK];
    exd_tensor_summary_shape(summary, shape);
    exd_short_text string;
    (void)snprintf(string.text, sizeof string.text, "%.8s %.100s",
                   summary->dtype ? exd_dtype_name(summary->dtype) : "?",
                   summary->has_shape ? exd_shape_text(shape, summary->rank).text : "?");
    return string;
}

/* ---- Ranges and counters ---- */

void exd_int_range_merge(exd_int_range *range, exd_int_range other) {
    if (other.count == 0) return;
    if (range->count == 0 || other.min < range->min) range->min = other.min;
    if (range->count == 0 || other.max > range->max) range->max = other.max;
    range->count += other.count;
}

static void merge_float_range(exd_float_range *range, exd_float_range other) {
    if (other.count == 0) return;
    if (range->count == 0 || other.min < range->min) range->min = other.min;
    if (range->count == 0 || other.max > range->max) range->max = other.max;
    range->count += other.count;
}

void exd_int_range_add(exd_int_range *range, int64_t number) {
    exd_int_range_merge(range, (exd_int_range){.count = 1, .min = number, .max = number});
}

static void add_ints(exd_counters *counters, const int64_t *ints, size_t count) {
    const exd_number_range range = exd_range_of(ints, count);
    exd_int_range_merge(&counters->ints,
                        (exd_int_range){.count = count, .min = range.min, .max = range.max});
}

static void add_floats(exd_counters *counters, const float *floats, size_t count) {
    exd_float_range range = {.count = count, .min = INFINITY, .max = -INFINITY};
    for (size_t i = 0; i < count; i++) {
        if (isnan(floats[i])) range.count--;
        range.min = floats[i] < range.min ? floats[i] : range.min;
        range.max = floats[i] > range.max ? floats[i] : range.max;
    }
    counters->nans += count - range.count;
    merge_float_range(&counters->floats, range);
}

static void add_strings(exd_counters *counters, const exd_span *strings, size_t count) {
    size_t least = SIZE_MAX, most = 0, texts = 0;
    for (size_t i = 0; i < count; i++) {
        const exd_span string = strings[i];
        least = exd_size_min(least, string.size);
        most = exd_size_max(most, string.size);
        const bool is_short_text = exd_is_short_text(string);
        texts += is_short_text;
        if (is_short_text || string.size == 0) continue;
        const exd_content_type content_type = exd_content_type_of(string);
        counters->content_types[content_type]++;
        if (content_type == EXD_CONTENT_TENSOR) add_tensor(&counters->tensors, string);
    }
    counters->content_types[EXD_CONTENT_TEXT] += texts;
    exd_int_range_merge(
        &counters->string_sizes,
        (exd_int_range){.count = count, .min = (int64_t)least, .max = (int64_t)most});
}

void exd_counters_add_values(exd_counters *counters, const exd_feature_reader *block) {
    if (block->type == EXD_STORED_INT64) {
        add_ints(counters, block->ints, block->count);
    } else if (block->type == EXD_STORED_FLOAT) {
        add_floats(counters, block->floats, block->count);
    } else {
        add_strings(counters, block->strings, block->count);
    }
}

void exd_counters_add_features(exd_counters *counters, exd_stored_type type, size_t length,
                               size_t count) {
    counters->of_type[type] += count;
    if (type == EXD_NO_KIND) return;
    exd_int_range_merge(
        &counters->lengths,
        (exd_int_range){.count = count, .min = (int64_t)length, .max = (int64_t)length});
    if (length == 0) counters->empty += count;
}

void exd_counters_merge(exd_counters *counters, const exd_counters *other) {
    for (size_t i = 0; i < EXD_COUNT_OF(counters->of_type); i++)
        counters->of_type[i] += other->of_type[i];
    counters->empty += other->empty;
    exd_int_range_merge(&counters->lengths, other->lengths);
    exd_int_range_merge(&counters->ints, other->ints);
    merge_float_range(&counters->floats, other->floats);
    counters->nans += other->nans;
    exd_int_range_merge(&counters->string_sizes, other->string_sizes);
    for (size_t i = 0; i < EXD_CONTENT_TYPE_COUNT; i++)
        counters->content_types[i] += other->content_types[i];
    merge_summaries(&counters->tensors, &other->tensors);
}

uint64_t exd_counters_value_count(const exd_counters *counters) {
    return counters->ints.count + counters->floats.count + counters->nans +
           counters->string_sizes.count;
}

exd_stored_type exd_counters_type(const exd_counters *counters) {
    if (counters->lengths.count == 0) return EXD_NO_KIND;
    for (exd_stored_type type = EXD_STORED_INT64; type <= EXD_STORED_STRING; type++)
        if (counters->of_type[type] == counters->lengths.count) return type;
    return EXD_NO_KIND;
}

bool exd_counters_has_conflict(const exd_counters *counters) {
    return counters->lengths.count > 0 && exd_counters_type(counters) == EXD_NO_KIND;
}
