#include "inspect/key_profile.h"

#include "base/text.h"
#include "spec/values_builder.h"

/* ---- The first values ---- */

static exd_error *take_value(exd_values_builder *builder, exd_stored_type type, exd_span *segment) {
    if (type == EXD_STORED_STRING) {
        exd_span string = exd_span_take(segment, segment->size);
        return exd_values_builder_add(builder, string.data,
                                      exd_utf8_prefix_size(string, EXD_SAMPLE_STRING_BYTES));
    }
    if (type == EXD_STORED_FLOAT) {
        exd_span bits = exd_span_take(segment, sizeof(float));
        return exd_values_builder_add(builder, bits.data, bits.size);
    }
    uint64_t number = 0;
    (void)exd_take_varint(segment, &number);
    return exd_values_builder_add(builder, &number, sizeof number);
}

/* Advances to a segment that has a value left. An empty segment counts as a value only if it is a
 * string. */
static bool find_value(exd_segments *segments, exd_span *segment) {
    while (segment->size == 0) {
        if (!exd_segments_next(segments, segment)) return false;
        if (segments->type == EXD_STORED_STRING) break;
    }
    return true;
}

/* The Feature is well-formed and has a kind. The sample lives in the arena. */
static exd_error *take_sample(exd_value feature, exd_arena *arena, exd_sample *out) {
    exd_segments segments = exd_segments_of(feature);
    exd_values_builder builder =
        exd_values_builder_start(exd_stored_dtype(segments.type), arena->account);
    exd_error *error = NULL;
    exd_span segment = {0};
    while (!error && builder.count < EXD_SAMPLE_VALUES && find_value(&segments, &segment))
        error = take_value(&builder, segments.type, &segment);
    out->has_more = builder.count == EXD_SAMPLE_VALUES && find_value(&segments, &segment);
    if (!error) error = exd_values_builder_finish(&builder, arena, &out->values);
    exd_values_builder_clear(&builder);
    return error;
}

static const void *copy_of(const void *data, size_t size, exd_arena *arena) {
    return exd_arena_copy(arena, (exd_span){data, size}).data;
}

static bool copy_sample(const exd_sample *sample, exd_arena *arena, exd_sample *out) {
    const exd_values *values = &sample->values;
    *out = *sample;
    if (values->count == 0) return true;
    out->values.data = copy_of(values->data, exd_values_size(values), arena);
    if (values->dtype != EXD_STRING) return out->values.data != NULL;
    out->values.offsets = copy_of(values->offsets, (values->count + 1) * sizeof(int64_t), arena);
    return out->values.data && out->values.offsets;
}

/* ---- The profile of a key ---- */

static bool add_values(exd_key_profile *key, const exd_feature_reader *block, exd_arena *arena) {
    exd_counters_add_values(&key->counters, block);
    return !key->stats || exd_stats_add(key->stats, block, arena);
}

static void count_features(exd_key_profile *key, exd_stored_type type, size_t length,
                           size_t count) {
    if (key->section != EXD_SECTION_FEATURE_LISTS) key->present += count;
    exd_counters_add_features(&key->counters, type, length, count);
    if (key->stats && type != EXD_NO_KIND)
        exd_histogram_add_int(&key->stats->lengths, (int64_t)length, count);
}

exd_error *exd_key_profile_add(exd_key_profile *key, const exd_value *feature, exd_arena *arena) {
    exd_feature_reader reader;
    size_t length = 0;
    for (exd_feature_open(&reader, *feature); exd_feature_next(&reader); length += reader.count) {
        if (!add_values(key, &reader, arena)) return exd_account_error(arena->account);
    }
    count_features(key, reader.type, length, 1);
    if (EXD_LIKELY(key->sample.values.count > 0 || length == 0)) return NULL;
    return take_sample(*feature, arena, &key->sample);
}

exd_error *exd_key_profile_add_scalars(exd_key_profile *key, exd_stored_type type,
                                       const exd_span *features, size_t count, exd_arena *arena) {
    exd_feature_reader block;
    exd_read_scalars(&block, type, features, count);
    count_features(key, type, 1, count);
    return add_values(key, &block, arena) ? NULL : exd_account_error(arena->account);
}

void exd_key_profile_add_steps(exd_key_profile *key, int64_t count) {
    key->present++;
    exd_int_range_add(&key->steps, count);
    if (key->stats) exd_histogram_add_int(&key->stats->steps, count, 1);
}

exd_error *exd_key_profile_merge(exd_key_profile *key, const exd_key_profile *later,
                                 exd_arena *arena) {
    key->present += later->present;
    exd_int_range_merge(&key->steps, later->steps);
    exd_counters_merge(&key->counters, &later->counters);
    const bool is_merged =
        (key->sample.values.count > 0 || copy_sample(&later->sample, arena, &key->sample)) &&
        exd_image_summary_merge(&key->images, later->images, arena) &&
        (!key->stats || exd_stats_merge(key->stats, later->stats, arena));
    return is_merged ? NULL : exd_account_error(arena->account);
}
