#include "inspect/report.h"

#include "formats/response/json_error.h"
#include "formats/response/json_values.h"
#include "inspect/profile.h"
#include "inspect/propose.h"
#include "json/writer.h"
#include "spec/json.h"

/* ---- Statistics ---- */

/* A key's statistics as JSON. */

enum { QUANTILE_PARTS = 100 };

static void put_histogram(exd_json_writer *json, const char *name, const exd_histogram *histogram,
                          exd_stored_type type) {
    exd_json_member(json, name);
    exd_json_begin_object(json);
    exd_json_member(json, "edges");
    exd_json_begin_array(json);
    for (size_t i = 0; histogram->size > 0 && i <= histogram->size; i++) {
        if (type == EXD_STORED_FLOAT) {
            exd_json_put_double(json, exd_histogram_float_edge(histogram, i));
        } else {
            exd_json_put_integer(json, exd_histogram_int_edge(histogram, i));
        }
    }
    exd_json_end_array(json);
    exd_json_member(json, "counts");
    const exd_values counts = {
        .dtype = EXD_INT64, .count = histogram->size, .data = histogram->counts};
    exd_json_put_list(json, &counts, NULL);
    exd_json_end_object(json);
}

static void put_quantiles(exd_json_writer *json, const exd_value_stats *values) {
    int64_t quantiles[QUANTILE_PARTS + 1];
    exd_quantiles_split(&values->quantiles, QUANTILE_PARTS, quantiles);
    exd_json_member(json, "quantiles");
    exd_values list = {.dtype = EXD_INT64, .count = EXD_COUNT_OF(quantiles), .data = quantiles};
    float floats[EXD_COUNT_OF(quantiles)];
    if (values->type == EXD_STORED_FLOAT) {
        for (size_t i = 0; i < list.count; i++) floats[i] = exd_float_at(quantiles[i]);
        list = (exd_values){.dtype = EXD_FLOAT, .count = list.count, .data = floats};
    }
    exd_json_put_list(json, &list, NULL);
}

static void put_numbers(exd_json_writer *json, const exd_value_stats *values) {
    const uint64_t infinities = values->negative_infinities + values->positive_infinities;
    if (infinities > 0) exd_json_member_count(json, "infinite", infinities);
    if (values->moments.count == 0) return;
    exd_json_member_double(json, "mean", exd_moments_mean(&values->moments));
    exd_json_member_double(json, "std", exd_moments_deviation(&values->moments));
    exd_json_member_count(json, "zeros", values->moments.zeros);
    put_quantiles(json, values);
    put_histogram(json, "histogram", &values->histogram, values->type);
}

static void put_frequency(exd_json_writer *json, const exd_frequency *value, exd_stored_type type) {
    exd_json_begin_object(json);
    exd_json_member(json, "value");
    if (type == EXD_STORED_STRING) {
        exd_json_put_bytes(json, value->start);
    } else {
        exd_json_put_integer(json, value->id);
    }
    exd_json_member_count(json, "count", value->count);
    if (value->size > value->start.size) exd_json_member_count(json, "bytes", value->size);
    exd_json_end_object(json);
}

static void put_frequencies(exd_json_writer *json, const exd_value_stats *values) {
    exd_frequency top[EXD_TOP_VALUES];
    const size_t count = exd_frequencies_top(&values->frequencies, EXD_TOP_VALUES, top);
    exd_json_member_count(json, "distinct", exd_frequencies_distinct(&values->frequencies));
    exd_json_member(json, "top");
    exd_json_begin_array(json);
    for (size_t i = 0; i < count; i++) put_frequency(json, &top[i], values->type);
    exd_json_end_array(json);
    exd_json_member_boolean(json, "approximate", !exd_frequencies_are_exact(&values->frequencies));
}

/* The member "stats", of a key of a finished profile that has them. */
static void put_stats(exd_json_writer *json, const exd_key_profile *key) {
    exd_json_member(json, "stats");
    exd_json_begin_object(json);
    const exd_value_stats *values = exd_stats_dominant(key->stats);
    if (values) {
        exd_json_member_text(json, "dtype", exd_stored_name(values->type));
        exd_json_member_count(json, "count", exd_value_stats_count(values));
        if (values->type != EXD_STORED_STRING) put_numbers(json, values);
        if (values->type != EXD_STORED_FLOAT) put_frequencies(json, values);
    }
    put_histogram(json, "length_histogram", &key->stats->lengths, EXD_STORED_INT64);
    if (key->section == EXD_SECTION_FEATURE_LISTS)
        put_histogram(json, "steps_histogram", &key->stats->steps, EXD_STORED_INT64);
    exd_json_end_object(json);
}

/* ---- The report ---- */

/* Writes [least, greatest], or nothing if the range is empty. */
static void put_range(exd_json_writer *json, const char *name, exd_int_range range) {
    if (range.count == 0) return;
    const int64_t ends[] = {range.min, range.max};
    exd_json_member(json, name);
    exd_json_put_list(json, &(exd_values){.dtype = EXD_INT64, .count = 2, .data = ends}, NULL);
}

static void put_float_range(exd_json_writer *json, const char *name, exd_float_range range) {
    if (range.count == 0) return;
    const float ends[] = {range.min, range.max};
    exd_json_member(json, name);
    exd_json_put_list(json, &(exd_values){.dtype = EXD_FLOAT, .count = 2, .data = ends}, NULL);
}

static void put_dtypes(exd_json_writer *json, const exd_counters *counters) {
    const exd_stored_type only = exd_counters_type(counters);
    exd_json_member_text(json, "dtype", only == EXD_NO_KIND ? NULL : exd_stored_name(only));
    exd_json_member(json, "dtype_counts");
    exd_json_begin_object(json);
    for (exd_stored_type type = EXD_STORED_INT64; type <= EXD_STORED_STRING; type++) {
        if (counters->of_type[type] > 0)
            exd_json_member_count(json, exd_stored_name(type), counters->of_type[type]);
    }
    exd_json_end_object(json);
}

static void put_tensors(exd_json_writer *json, const exd_tensor_summary *tensors) {
    if (!tensors->has_any) return;
    exd_json_member(json, "tensor");
    exd_json_begin_object(json);
    exd_json_member_text(json, "dtype", tensors->dtype ? exd_dtype_name(tensors->dtype) : NULL);
    exd_json_member(json, "shape");
    if (tensors->has_shape) {
        exd_json_put_list(json,
                          &(exd_values){.dtype = EXD_INT32,
                                        .count = tensors->rank,
                                        .data = tensors->shape,
                                        .offsets = NULL},
                          NULL);
    } else {
        exd_json_put_null(json);
    }
    exd_json_end_object(json);
}

static void put_values(exd_json_writer *json, const exd_counters *counters) {
    put_range(json, "int64_range", counters->ints);
    put_float_range(json, "float_range", counters->floats);
    if (counters->nans > 0) exd_json_member_count(json, "nan", counters->nans);
    if (counters->string_sizes.count == 0) return;
    put_range(json, "bytes_range", counters->string_sizes);
    exd_json_member(json, "looks_like");
    exd_json_begin_object(json);
    for (size_t i = 0; i < EXD_CONTENT_TYPE_COUNT; i++)
        if (counters->content_types[i] > 0)
            exd_json_member_count(json, exd_content_type_name((exd_content_type)i),
                                  counters->content_types[i]);
    exd_json_end_object(json);
    put_tensors(json, &counters->tensors);
}

static void put_images(exd_json_writer *json, const exd_image_summary *images) {
    if (!exd_holds_images(images)) return;
    exd_json_member(json, "images");
    exd_json_begin_object(json);
    exd_json_member_count(json, "count", images->heights.count);
    exd_json_member_count(json, "broken", images->broken + images->others);
    put_range(json, "height_range", images->heights);
    put_range(json, "width_range", images->widths);
    put_range(json, "channels_range", images->channels);
    put_range(json, "bit_depth_range", images->bit_depths);
    exd_json_end_object(json);
}

static void put_key(exd_json_writer *json, const exd_key_profile *key) {
    exd_json_begin_object(json);
    exd_json_member_string(json, "key", key->key);
    put_dtypes(json, &key->counters);
    exd_json_member_count(json, "present", key->present);
    exd_json_member_count(json, "no_kind", key->counters.of_type[EXD_NO_KIND]);
    exd_json_member_count(json, "empty", key->counters.empty);
    put_range(json, "steps_range", key->steps);
    put_range(json, "length_range", key->counters.lengths);
    put_values(json, &key->counters);
    put_images(json, key->images);
    if (key->sample.values.count > 0) {
        exd_json_member(json, "sample");
        exd_json_put_list(json, &key->sample.values, NULL);
    }
    const char *omission = exd_propose_omission(key);
    if (omission) exd_json_member_text(json, "left_out", omission);
    if (key->stats) put_stats(json, key);
    exd_json_end_object(json);
}

static void put_keys(exd_json_writer *json, const char *name, const exd_profile *profile,
                     exd_key_section section) {
    exd_json_next_line(json, 0);
    exd_json_member(json, name);
    exd_json_begin_array(json);
    for (size_t i = 0; i < profile->key_count; i++) {
        if (profile->keys[i]->section != section) continue;
        exd_json_next_line(json, 0);
        put_key(json, profile->keys[i]);
    }
    exd_json_end_array(json);
}

static void put_examples(exd_json_writer *json, const exd_profile *profile) {
    exd_json_next_line(json, 0);
    exd_json_member_count(json, "examples", profile->lists.examples);
    put_range(json, "list_size_range", profile->lists.sizes);
    put_keys(json, "example_features", profile, EXD_SECTION_EXAMPLES);
}

static void put_findings(exd_json_writer *json, const char *name, const exd_findings *findings) {
    exd_json_member(json, name);
    exd_json_begin_array(json);
    for (size_t i = 0; i < exd_array_count(&findings->list); i++) {
        const exd_finding *finding = &findings->list.items[i];
        exd_json_next_line(json, 0);
        exd_json_begin_object(json);
        exd_json_member_count(json, "count", finding->count);
        if (finding->first->location.file)
            exd_json_member_text(json, "file", finding->first->location.file);
        exd_json_member(json, "error");
        exd_json_put_error(json, finding->first);
        exd_json_end_object(json);
    }
    exd_json_end_array(json);
}

static void put_other_files(exd_json_writer *json, const exd_inspection *inspection) {
    exd_json_member(json, "other_files");
    exd_json_begin_array(json);
    for (size_t i = 0; i < exd_array_count(&inspection->other_files); i++) {
        const exd_other_file *file = &inspection->other_files.items[i];
        exd_json_next_line(json, 0);
        exd_json_begin_object(json);
        if (file->name) exd_json_member_text(json, "file", file->name);
        exd_json_member_text(json, "record_type", exd_words_for(file->kind)->type);
        exd_json_member_count(json, "records", file->record_count);
        exd_json_end_object(json);
    }
    exd_json_end_array(json);
}

static void put_spec(exd_json_writer *json, const exd_inspection *inspection) {
    exd_spec spec = {.arena.account = inspection->account};
    if (exd_array_count(&inspection->other_files) == 0)
        exd_rope_fail(json->rope, exd_propose_spec(&inspection->profile, &spec));
    exd_json_next_line(json, 0);
    exd_json_member(json, "spec");
    if (json->rope->failure || spec.feature_count == 0) {
        exd_json_put_null(json);
    } else {
        exd_json_put_spec(json, &spec);
        exd_json_end_line(json, 0);
    }
    exd_spec_clear(&spec);
}

exd_error *exd_inspection_write_json(const exd_inspection *inspection, exd_rope *out) {
    const exd_profile *profile = &inspection->profile;
    exd_json_writer json = {.rope = out};
    exd_json_begin_object(&json);
    exd_json_member_count(&json, "records", inspection->record_count);
    exd_json_member_text(&json, "record_type", exd_inspection_record_type(inspection));
    exd_json_member_text(&json, "container", inspection->format.container);
    exd_json_member_text(&json, "compression", inspection->format.compression);
    if (exd_array_count(&inspection->other_files) > 0) put_other_files(&json, inspection);
    put_keys(&json, "features", profile, EXD_SECTION_FEATURES);
    put_keys(&json, "feature_lists", profile, EXD_SECTION_FEATURE_LISTS);
    if (profile->is_of_ranking_lists) put_examples(&json, profile);
    exd_json_next_line(&json, 0);
    exd_json_member_count(&json, "damaged_records", exd_losses_total(&inspection->damaged));
    put_findings(&json, "damage", &inspection->damage);
    if (inspection->options.images) {
        exd_json_next_line(&json, 0);
        put_findings(&json, "broken_images", &profile->broken_images);
    }
    if (inspection->plan) {
        exd_json_next_line(&json, 0);
        exd_json_member_count(&json, "violating_records", inspection->violating_count);
        put_findings(&json, "violations", &inspection->violations);
    }
    if (inspection->warnings.count > 0) {
        exd_json_next_line(&json, 0);
        exd_json_member(&json, "warnings");
        exd_json_put_warnings(&json, &inspection->warnings);
    }
    put_spec(&json, inspection);
    exd_json_end_object(&json);
    return exd_json_finish(&json);
}

exd_error *exd_inspect_input(const exd_input *input, exd_plan *plan, exd_profile_options options,
                             exd_rope *out) {
    exd_inspection inspection;
    exd_inspection_init(&inspection, plan, input->account);
    inspection.decode.max_output_bytes = out->limit;
    inspection.options.has_stats = options.has_stats;
    inspection.options.images = options.images;
    exd_error *error = exd_inspection_add(&inspection, &input->records, &input->format);
    if (!error) error = exd_inspection_finish(&inspection);
    if (!error) error = exd_inspection_write_json(&inspection, out);
    exd_inspection_clear(&inspection);
    return error;
}
