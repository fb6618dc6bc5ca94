#include "inspect/inspect.h"

#include <stdlib.h>

#include "base/text.h"
#include "decode/decode.h"
#include "decode/probe.h"
#include "job/coverage.h"

void exd_inspection_init(exd_inspection *inspection, exd_plan *plan, exd_account *account) {
    *inspection = (exd_inspection){.account = account,
                                   .plan = plan,
                                   .options.has_spec = plan != NULL,
                                   .decode = exd_decode_defaults()};
    exd_profile_init(&inspection->profile, account);
    exd_profile_init(&inspection->lists, account);
    inspection->lists.is_of_ranking_lists = true;
    exd_findings_init(&inspection->damage, account);
    exd_findings_init(&inspection->violations, account);
    exd_partial_init(&inspection->partial, account);
    inspection->warnings.storage.account = inspection->other_files.buffer.account = account;
    inspection->files.buffer.account = account;
}

static const char *common_name(const char *earlier, const char *name) {
    return earlier && strcmp(earlier, name) != 0 ? "mixed" : name;
}

/* A file's later batches know its format better, so they overrule its earlier ones. */
static void note_format(exd_inspection *inspection, const exd_file_format *format) {
    if (!format || !format->container) return;
    const exd_format_names earlier = inspection->earlier_format;
    inspection->format = (exd_format_names){
        .container = common_name(earlier.container, format->name),
        .compression = common_name(earlier.compression, exd_compression_name(format->compression))};
}

/* Fills an empty partial result with one batch of the records. */
static exd_error *fill(const exd_inspection *inspection, const exd_records *records, size_t begin,
                       size_t end, exd_partial *out) {
    exd_error *error =
        inspection->options.images ? exd_require_image_libraries(EXD_INVALID_REQUEST) : NULL;
    if (inspection->decode.limits_pixels) {
        size_t size = 0;
        for (size_t i = begin; i < end; i++) size += records->spans[i].size;
        out->examples.image_context.pixels_left = exd_pixel_allowance(size);
        out->lists.image_context.pixels_left = exd_pixel_allowance(size);
    }
    return error ? error : exd_partial_fill(out, inspection->options, records, begin, end);
}

/* ---- Checking the plan ---- */

/* Whether the decoder's work on the records is likely to be in proportion to their size. */
static bool is_quick_to_decode(const exd_plan *plan, const exd_records *records) {
    const size_t row_size = exd_size_add(plan->optional_row_size, plan->default_string_size);
    return plan->spec.form != EXD_RANKING_FORM && !plan->can_expand && records->damage_count == 0 &&
           !records->is_scalar &&
           exd_size_mul(exd_size_add(row_size, plan->slot_count), records->count) <=
               exd_records_size(records);
}

/* The fast path of the check: most batches have no fault, and the decoder shows that several times
 * as fast as a probe does. It takes a few records at a time, and so little memory. Partitions can
 * ask for far more than their size, so a lower limit leaves such records to the probe. */
static bool all_decode(const exd_inspection *inspection, const exd_records *records,
                       exd_account *account) {
    enum { MOST_RECORDS = 256, MOST_GROWTH = 64 };
    if (!is_quick_to_decode(inspection->plan, records)) return false;
    exd_decode_options options = inspection->decode;
    options.build_tensors = options.skip_bad_records = false;
    for (size_t begin = 0, end = 0; begin < records->count; begin = end) {
        const size_t most = exd_size_min(records->count, begin + MOST_RECORDS);
        size_t bytes = 0;
        while (end < most && bytes < EXD_FULL_CHUNK_BYTES) bytes += records->spans[end++].size;
        const exd_records part = {.spans = records->spans + begin, .count = end - begin};
        options.max_output_bytes = exd_size_min(inspection->decode.max_output_bytes,
                                                EXD_MIB + exd_size_mul(bytes, MOST_GROWTH));
        exd_batch *batch;
        exd_error *error = exd_decode_records(inspection->plan, &part, &options, account, &batch);
        exd_batch_free(batch);
        const bool is_decoded = !error;
        exd_error_free(error);
        if (!is_decoded) return false;
    }
    return true;
}

static void free_probe(exd_probe *probe) {
    if (probe) exd_probe_clear(probe);
    free(probe);
}

static exd_error *take_probe(exd_inspection *inspection, const exd_records *records,
                             exd_probe **out) {
    for (size_t i = 0; i < EXD_COUNT_OF(inspection->spare_probes); i++) {
        *out = atomic_exchange(&inspection->spare_probes[i], NULL);
        if (*out) return NULL;
    }
    *out = malloc(sizeof **out);
    if (!*out) return exd_error_out_of_memory();
    return exd_probe_init(*out, inspection->plan, records, &inspection->decode,
                          inspection->account);
}

static exd_error *check_against_plan(exd_inspection *inspection, const exd_records *records,
                                     exd_partial *out) {
    if (all_decode(inspection, records, out->account)) return NULL;
    exd_probe *probe;
    exd_error *error = take_probe(inspection, records, &probe);
    if (!error) error = exd_partial_check(out, probe, records);
    for (size_t i = 0; !error && probe && i < EXD_COUNT_OF(inspection->spare_probes); i++)
        probe = atomic_exchange(&inspection->spare_probes[i], probe);
    free_probe(probe);
    return error;
}

/* ---- Batches ---- */

exd_error *exd_inspect_batch(exd_inspection *inspection, const exd_records *batch,
                             exd_partial *out) {
    exd_error *error = fill(inspection, batch, 0, batch->count, out);
    return error || !inspection->plan ? error : check_against_plan(inspection, batch, out);
}

exd_error *exd_inspection_merge(exd_inspection *inspection, const exd_partial *batch,
                                const exd_file_format *format) {
    inspection->is_in_file = true;
    note_format(inspection, format);
    return exd_partial_merge(&inspection->partial, batch);
}

static size_t end_of_batch(const exd_records *records, size_t begin) {
    const size_t most = exd_size_min(records->count, begin + EXD_INSPECT_BATCH_RECORDS);
    size_t end = begin;
    for (size_t bytes = 0; end < most && bytes <= EXD_INSPECT_BATCH_BYTES; end++)
        bytes += records->spans[end].size;
    return end;
}

static exd_error *add_batch(exd_inspection *inspection, const exd_records *records, size_t begin,
                            size_t end) {
    exd_partial batch;
    exd_partial_init(&batch, inspection->account);
    exd_error *error = fill(inspection, records, begin, end, &batch);
    if (!error) error = exd_partial_merge(&inspection->partial, &batch);
    exd_partial_clear(&batch);
    return error;
}

/* The plan is checked for all the batches at once, so that they share one limit on the work. */
exd_error *exd_inspection_add(exd_inspection *inspection, const exd_records *records,
                              const exd_file_format *format) {
    inspection->is_in_file = true;
    note_format(inspection, format);
    exd_error *error = NULL;
    for (size_t begin = 0, end; !error && begin < records->count; begin = end) {
        end = end_of_batch(records, begin);
        error = add_batch(inspection, records, begin, end);
    }
    if (error || !inspection->plan) return error;
    return check_against_plan(inspection, records, &inspection->partial);
}

/* ---- The end of a file ---- */

/* The run takes over the first file's profile, so that its sketches are not held twice. */
static exd_error *keep_profile(exd_profile *run, exd_profile *file) {
    if (run->record_count > 0) return exd_profile_merge(run, file);
    const exd_profile empty = *run;
    *run = *file;
    *file = empty;
    return NULL;
}

static exd_error *add_violations(exd_inspection *inspection,
                                 const exd_plan_violations *violations) {
    inspection->violating_count += violations->count;
    return exd_findings_merge(&inspection->violations, &violations->groups);
}

static void count_ambiguous(exd_inspection *inspection, exd_record_kind file_kind) {
    const exd_partial *partial = &inspection->partial;
    if (file_kind == EXD_RECORD_RANKING_LIST) return; /* They are all damage. */
    for (exd_record_kind kind = 0; kind < EXD_RECORD_UNCLEAR; kind++) {
        if (kind == file_kind) continue;
        if (file_kind == EXD_RECORD_EXAMPLE) {
            inspection->ambiguous_kinds.of[kind] += partial->profiled.of[kind];
        } else if (exd_record_kind_is_known(kind) || exd_record_kind_is_known(file_kind)) {
            inspection->ambiguous_kinds.of[kind] += partial->kinds.of[kind];
        }
    }
}

static exd_error *add_other_file(exd_inspection *inspection, exd_other_file file) {
    if (!exd_array_push(&inspection->other_files, file))
        return exd_account_error(inspection->account);
    return NULL;
}

static exd_error *list_file(exd_inspection *inspection, exd_record_kind kind) {
    if (!inspection->is_in_file) return NULL;
    inspection->is_in_file = false;
    const exd_partial *partial = &inspection->partial;
    const exd_inspected_file file = {.name = partial->file,
                                     .kind = kind,
                                     .first_record = partial->first_record,
                                     .record_count = partial->record_count};
    return exd_array_push(&inspection->files, file) ? NULL : exd_account_error(inspection->account);
}

/* In such a file, a record that does not parse is not damaged: the plan is for another message. */
static exd_error *note_unlike_plan(exd_inspection *inspection) {
    inspection->has_file_unlike_plan = true;
    return add_violations(inspection, &inspection->partial.malformed);
}

/* Records that are empty or cut could be Examples or ranking lists, and so could a file of them. */
static bool is_either(const exd_partial *partial, exd_record_kind kind) {
    return kind == EXD_RECORD_EXAMPLE && partial->kinds.of[kind] == 0 &&
           exd_losses_total(&partial->if_examples.losses) ==
               exd_losses_total(&partial->if_lists.losses);
}

exd_error *exd_inspection_end_file(exd_inspection *inspection) {
    exd_partial *partial = &inspection->partial;
    const exd_record_kind kind = exd_prevailing_kind(&partial->kinds);
    const exd_damage *damage = exd_partial_damage(partial, kind);
    const exd_other_file file = {.name = partial->file,
                                 .kind = kind,
                                 .record_count =
                                     partial->record_count - exd_losses_total(&damage->losses),
                                 .guess = kind == EXD_RECORD_BYTES ? partial->guess : ""};
    inspection->earlier_format = inspection->format;
    inspection->record_count += file.record_count;
    count_ambiguous(inspection, kind);
    const bool is_unclear = is_either(partial, kind);
    inspection->has_examples |= kind == EXD_RECORD_EXAMPLE && !is_unclear;
    exd_losses_merge(&inspection->damaged, &damage->losses);
    exd_error *error = exd_damage_list(&inspection->damage, damage);
    if (!error) error = list_file(inspection, kind);
    if (!error && kind == EXD_RECORD_EXAMPLE)
        error = keep_profile(&inspection->profile, &partial->examples);
    if (!error && (kind == EXD_RECORD_RANKING_LIST || is_unclear))
        error = keep_profile(&inspection->lists, &partial->lists);
    if (!error) error = add_violations(inspection, &partial->violations);
    if (!error && kind != EXD_RECORD_EXAMPLE) error = add_other_file(inspection, file);
    if (!error && inspection->plan && !is_unclear && kind != exd_kind_read_by(inspection->plan))
        error = note_unlike_plan(inspection);

    exd_partial_clear(partial);
    exd_partial_init(partial, inspection->account);
    return error;
}

/* ---- The end of the run ---- */

static exd_error *warn_of_ambiguous(exd_inspection *inspection) {
    exd_error *error = NULL;
    for (exd_record_kind kind = 0; !error && kind < EXD_RECORD_UNCLEAR; kind++) {
        const uint64_t count = inspection->ambiguous_kinds.of[kind];
        if (count == 0) continue;
        const exd_kind_words *words = exd_words_for(kind);
        error = exd_warn(&inspection->warnings, EXD_WARNING_OTHER_MESSAGE, (exd_span){0},
                         "%s %s like %s, but %s counted with the rest of the file",
                         exd_count_text(count, "record").text, count == 1 ? "looks" : "look",
                         count == 1 ? words->one : words->many, count == 1 ? "is" : "are");
    }
    return error;
}

static exd_error *warn_of_coverage(exd_inspection *inspection) {
    const exd_profile *profile = &inspection->profile;
    const exd_record_kind kind =
        profile->is_of_ranking_lists ? EXD_RECORD_RANKING_LIST : EXD_RECORD_EXAMPLE;
    if (inspection->has_file_unlike_plan && profile->record_count > 0 &&
        kind != exd_kind_read_by(inspection->plan))
        return exd_warn_of_kind(&inspection->warnings, inspection->plan, "the input holds", kind);
    exd_coverage *coverage;
    exd_error *error = exd_coverage_new_on(inspection->plan, inspection->account, &coverage);
    if (error) return error;
    exd_coverage_add_count(coverage, profile->record_count);
    for (size_t i = 0; !error && i < profile->key_count; i++)
        error = exd_coverage_add_key(coverage, profile->keys[i]->key, profile->keys[i]->section);
    if (!error) error = exd_coverage_warn(coverage, EXD_MOST_WARNED_KEYS, &inspection->warnings);
    exd_coverage_free(coverage);
    return error;
}

static void choose_profile(exd_inspection *inspection) {
    const exd_other_file *oddest = exd_inspection_deciding_file(inspection);
    if (inspection->has_examples || !oddest || oddest->kind != EXD_RECORD_RANKING_LIST) return;
    const exd_profile examples = inspection->profile;
    inspection->profile = inspection->lists;
    inspection->lists = examples;
    exd_array_set_count(&inspection->other_files, 0);
    for (size_t i = 0; i < exd_array_count(&inspection->files); i++)
        inspection->files.items[i].kind = EXD_RECORD_RANKING_LIST;
}

exd_error *exd_inspection_finish(exd_inspection *inspection) {
    exd_error *error = exd_inspection_end_file(inspection);
    choose_profile(inspection);
    if (!error) error = exd_profile_finish(&inspection->profile);
    if (!error) error = warn_of_ambiguous(inspection);
    if (error || !inspection->plan) return error;
    error = warn_of_coverage(inspection);
    if (error || !inspection->plan->spec.schema.data) return error;
    return exd_warn(&inspection->warnings, EXD_WARNING_PARSING_ONLY, (exd_span){0},
                    "this checks only that the records parse; `exampled validate` holds them to "
                    "the schema's domains, presence and value counts");
}

void exd_inspection_clear(exd_inspection *inspection) {
    exd_profile_clear(&inspection->profile);
    exd_profile_clear(&inspection->lists);
    exd_findings_clear(&inspection->damage);
    exd_findings_clear(&inspection->violations);
    exd_partial_clear(&inspection->partial);
    for (size_t i = 0; i < EXD_COUNT_OF(inspection->spare_probes); i++)
        free_probe(atomic_exchange(&inspection->spare_probes[i], NULL));
    exd_warnings_clear(&inspection->warnings);
    exd_array_clear(&inspection->files);
    exd_array_clear(&inspection->other_files);
}

const exd_other_file *exd_inspection_deciding_file(const exd_inspection *inspection) {
    for (size_t i = 0; i < exd_array_count(&inspection->other_files); i++) {
        if (inspection->other_files.items[i].kind != EXD_RECORD_RANKING_LIST)
            return &inspection->other_files.items[i];
    }
    return exd_array_count(&inspection->other_files) > 0 ? inspection->other_files.items : NULL;
}

const char *exd_inspection_record_type(const exd_inspection *inspection) {
    const exd_other_file *file = exd_inspection_deciding_file(inspection);
    return file ? exd_words_for(file->kind)->type : exd_profile_record_type(&inspection->profile);
}

/* A spec that met no record, or messages of another kind than it reads, has not been checked. */
static bool is_spec_unchecked(const exd_inspection *inspection) {
    return inspection->plan && (inspection->record_count == 0 || inspection->has_file_unlike_plan);
}

bool exd_inspection_has_bad_data(const exd_inspection *inspection) {
    const exd_other_file *file = exd_inspection_deciding_file(inspection);
    return exd_losses_total(&inspection->damaged) > 0 || inspection->violating_count > 0 ||
           exd_array_count(&inspection->profile.broken_images.list) > 0 ||
           is_spec_unchecked(inspection) || (file && file->kind != EXD_RECORD_RANKING_LIST);
}
