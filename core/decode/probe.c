#include "decode/probe.h"

#include "decode/explain.h"
#include "decode/limits.h"
#include "image/image.h"

/* A key and its value take about this many bytes at least. So a record that is shorter than this
 * for each slot lacks some of the keys, and a longer one pays for the time that all the slots take.
 */
enum { BYTES_PER_KEY = 16 };

/* Gives the part a batch of one row, unless there is no plan. */
static exd_error *init_part(exd_probe *probe, exd_part_probe *part, exd_plan *plan,
                            exd_account *account) {
    if (!plan) return NULL;
    exd_decoding *decoding = &part->decoding;
    *decoding = (exd_decoding){.read_varints = exd_varint_reader_for(probe->options->cpu),
                               .converter = &probe->converter,
                               .limits = &probe->limits,
                               .augmentation = exd_augmentation_of(probe->options),
                               .needs_text = probe->options->needs_text};
    exd_output_limit limit = {.max = SIZE_MAX};
    exd_error *error = exd_batch_new(plan, 1, 0, account, &limit, &decoding->batch);
    if (error) return error;

    decoding->cells = exd_arena_zeroed(limit.arena, plan->slot_count, sizeof *decoding->cells);
    return decoding->cells ? NULL : exd_account_error(account);
}

static void turn_to(exd_probe *probe, const exd_records *records) {
    probe->records = probe->record.decoding.records = probe->examples.decoding.records = records;
    probe->limits = exd_limits_of(probe->options->max_output_bytes, exd_records_size(records));
}

exd_error *exd_probe_init(exd_probe *probe, exd_plan *plan, const exd_records *records,
                          const exd_decode_options *options, exd_account *account) {
    *probe = (exd_probe){.plan = plan, .options = options};
    exd_converter_init(&probe->converter, account);
    probe->converter.pixels_left = options->pixels_left;
    exd_split_init(&probe->split, &plan->spec, account);
    exd_plan *first = plan->spec.form == EXD_RANKING_FORM ? plan->parts[EXD_PART_CONTEXT] : plan;
    exd_error *error = init_part(probe, &probe->record, first, account);
    if (!error) error = init_part(probe, &probe->examples, plan->parts[EXD_PART_EXAMPLES], account);
    turn_to(probe, records);
    return error;
}

void exd_probe_clear(exd_probe *probe) {
    exd_batch_free(probe->record.decoding.batch);
    exd_batch_free(probe->examples.decoding.batch);
    exd_converter_clear(&probe->converter);
    exd_split_clear(&probe->split);
}

static exd_error *probe_example(exd_probe *probe, exd_part_probe *part, exd_span example,
                                exd_location location, exd_fault_handler handler, void *context) {
    exd_decoding *decoding = &part->decoding;
    const bool is_short = example.size / BYTES_PER_KEY < decoding->batch->column_count &&
                          !probe->records->is_scalar && !probe->options->general_path_only;
    exd_error *error = is_short && !part->sparse
                           ? exd_sparse_probe_new(decoding, probe->counts_repeats, &part->sparse)
                           : NULL;
    if (error) return error;
    if (is_short && exd_sparse_probe_is_usable(part->sparse)) {
        return exd_sparse_probe_check(part->sparse, (exd_row_decoder){.decoding = decoding,
                                                                      .record = example,
                                                                      .location = location,
                                                                      .handler = handler,
                                                                      .context = context});
    }
    error = exd_decode_example(decoding, example, location, handler, context);
    exd_clear_row(decoding);
    return error;
}

/* ---- Ranking lists ---- */

typedef struct list_probe {
    exd_probe *probe;
    exd_span record;
    exd_location location;
    exd_fault_handler handler;
    void *context;
    size_t fault_count;
    bool is_done; /* No further fault is worth reporting. */
} list_probe;

/* Passes a fault to the handler. If the record is an Example and not a list, its faults would
 * mislead, so one fault that says so replaces them. */
static exd_error *relay(void *context, const exd_error *fault) {
    list_probe *list = context;
    if (list->is_done) return NULL;
    if (list->fault_count++ > 0 || exd_record_kind_of(list->record) != EXD_RECORD_EXAMPLE)
        return list->handler(list->context, fault);
    list->is_done = true;
    return exd_report_fault(exd_explain_no_list(list->location), list->handler, list->context);
}

static size_t cost_of_row(const exd_decoding *decoding) {
    const exd_plan *plan = decoding->batch->plan;
    return exd_size_max(decoding->row_cost,
                        exd_size_add(plan->required_row_size, plan->optional_row_size));
}

static exd_error *probe_part(list_probe *list, exd_part_probe *part, exd_span bytes,
                             int64_t example) {
    exd_probe *probe = list->probe;
    exd_location location = list->location;
    location.example = example;
    const size_t faults_before = list->fault_count;
    exd_error *error = probe_example(probe, part, bytes, location, relay, list);
    if (error || list->is_done || list->fault_count > faults_before) return error;

    probe->cost = exd_size_add(probe->cost, cost_of_row(&part->decoding));
    if (probe->cost <= probe->limits.output.max) return NULL;
    list->is_done = true;
    return exd_report_fault(
        exd_explain_cost(list->location, NULL, probe->cost, probe->limits.output.max),
        list->handler, list->context);
}

static exd_error *probe_list(list_probe *list) {
    exd_probe *probe = list->probe;
    probe->cost = 0;
    exd_split_reset(&probe->split);
    exd_wire_fault damage;
    if (!exd_split_add(&probe->split, list->record, &damage))
        return exd_account_error(probe->split.merged.account);
    if (damage)
        return exd_report_fault(exd_explain_list_framing(list->location, list->record, damage),
                                relay, list);

    exd_error *error = NULL;
    if (probe->record.decoding.batch) {
        const exd_span context = exd_split_part(&probe->split, EXD_PART_CONTEXT).spans[0];
        error = probe_part(list, &probe->record, context, EXD_IN_CONTEXT);
    }
    if (!probe->examples.decoding.batch) return error;
    const exd_records examples = exd_split_part(&probe->split, EXD_PART_EXAMPLES);
    for (size_t i = 0; !error && !list->is_done && i < examples.count; i++)
        error = probe_part(list, &probe->examples, examples.spans[i], (int64_t)i);
    return error;
}

/* ---- Any records ---- */

exd_error *exd_probe_record(exd_probe *probe, size_t index, exd_fault_handler handler,
                            void *context) {
    const exd_span record = probe->records->spans[index];
    const exd_location location = exd_record_location(probe->records, index);
    if (probe->plan->spec.form != EXD_RANKING_FORM)
        return probe_example(probe, &probe->record, record, location, handler, context);
    return probe_list(&(list_probe){.probe = probe,
                                    .record = record,
                                    .location = location,
                                    .handler = handler,
                                    .context = context});
}

static exd_error *probe_records(exd_probe *probe, exd_fault_handler handler, void *context) {
    const exd_records *records = probe->records;
    size_t pixels_left = exd_pixel_allowance(exd_records_size(records));
    if (probe->options->limits_pixels) probe->converter.pixels_left = &pixels_left;
    exd_error *error = NULL;
    for (size_t i = 0, damage_seen = 0; !error && i < records->count; i++) {
        if (i == exd_next_damaged(records, damage_seen)) {
            damage_seen++;
        } else {
            error = exd_probe_record(probe, i, handler, context);
        }
    }
    probe->converter.pixels_left = probe->options->pixels_left;
    return error;
}

exd_error *exd_find_faults(exd_plan *plan, const exd_records *records,
                           const exd_decode_options *options, exd_account *account,
                           exd_fault_handler handler, void *context) {
    exd_probe probe;
    exd_error *error = exd_probe_init(&probe, plan, records, options, account);
    if (!error) error = probe_records(&probe, handler, context);
    exd_probe_clear(&probe);
    return error;
}

/* The faults of a ranking list may give way to one that says it is none, so each is reported. */
exd_error *exd_count_faults(exd_probe *probe, const exd_records *records, exd_fault_handler handler,
                            exd_repeat_handler repeat, void *context) {
    turn_to(probe, records);
    probe->counts_repeats = probe->plan->spec.form != EXD_RANKING_FORM;
    exd_error *error = probe_records(probe, handler, context);
    if (error || !probe->record.sparse) return error;
    return exd_sparse_probe_end(probe->record.sparse, repeat, context);
}
