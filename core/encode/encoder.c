#include "encode/encoder.h"

#include <inttypes.h>

#include "encode/cell.h"
#include "encode/columns.h"
#include "encode/error_context.h"
#include "encode/keys.h"
#include "encode/numbers.h"

/* ---- Padding ---- */

/* Padding is no part of a record, so a cell is cut to the NAME.lengths that its row gives. */

/* The items of the outermost list that make one step, which are many if the list is flat. */
static size_t items_per_step(const exd_row_column *column, const exd_row_cell *cell) {
    if (cell->depth > 1 || column->is_sequence) return 1;
    return exd_size_max(exd_feature_shape_size(column->feature), 1);
}

/* Keeps as many steps as `length`, which must be one integer, says. */
static exd_error *cut_padding(const exd_row_column *column, const exd_row_cell *length,
                              exd_arena *scratch, exd_row_cell *cell) {
    if (length->depth > 0 || cell->depth == 0) {
        return exd_error_new(EXD_SHAPE_MISMATCH, "it must be a list of steps, and %s one number",
                             exd_quote(column->lengths->name).text);
    }
    const void *number;
    exd_error *error = exd_cell_numbers(length, EXD_INT64, (exd_conversion){0}, scratch, &number);
    if (error) return exd_error_in_key(error, column->lengths->name);
    const uint64_t kept = exd_load64(number);
    const size_t step = items_per_step(column, cell), steps = exd_cell_length(cell) / step;
    if (kept > steps) {
        return exd_error_new(EXD_SHAPE_MISMATCH, "it has %s, but %s is %" PRId64,
                             exd_count_text(steps, "step").text,
                             exd_quote(column->lengths->name).text, (int64_t)kept);
    }
    if (kept == steps || exd_cell_slice(cell, 0, kept * step, scratch, cell)) return NULL;
    return exd_account_error(scratch->account);
}

/* ---- Creating and clearing ---- */

exd_error *exd_encoder_init(exd_encoder *encoder, exd_plan *plan, exd_row_naming naming,
                            exd_account *account) {
    *encoder = (exd_encoder){.plan = plan ? exd_plan_retain(plan) : NULL,
                             .scratch.account = account,
                             .packer.bytes.account = account,
                             .deferred.buffer.account = account,
                             .newly_typed.buffer.account = account,
                             .record.account = account};
    exd_builder_init(&encoder->builder, account);
    exd_message_init(&encoder->message, account);
    return exd_columns_init(&encoder->columns, plan, naming, account);
}

void exd_encoder_clear(exd_encoder *encoder) {
    exd_columns_clear(&encoder->columns);
    exd_builder_clear(&encoder->builder);
    exd_message_clear(&encoder->message);
    exd_arena_clear(&encoder->scratch);
    exd_packer_clear(&encoder->packer);
    exd_array_clear(&encoder->deferred);
    exd_array_clear(&encoder->newly_typed);
    exd_buffer_clear(&encoder->record);
    exd_plan_free(encoder->plan);
    encoder->plan = NULL;
}

static exd_error *list_column(exd_column_array *list, exd_row_column *column) {
    return exd_array_push(list, column) ? NULL : exd_account_error(list->buffer.account);
}

/* ---- Types ---- */

EXD_COLD static exd_error *refuse_change_of_type(exd_encoder *encoder, exd_stored_type found,
                                                 exd_stored_type expected) {
    const bool are_numbers = found != EXD_STORED_STRING && expected != EXD_STORED_STRING;
    encoder->needs_type_inference |= are_numbers;
    return exd_error_new(
        EXD_TYPE_MISMATCH, "it is %s here, but %s in %s; %s", exd_stored_name(found),
        exd_stored_name(expected), encoder->has_inferred_types ? "other rows" : "an earlier row",
        are_numbers ? "give every row floats, such as 1.0, or give a spec with \"dtype\": \"float\""
                    : "give all rows one type, or give a spec");
}

EXD_NOINLINE static exd_error *set_type(exd_encoder *encoder, exd_row_column *column,
                                        exd_stored_type type) {
    if (type == EXD_NO_KIND || encoder->columns.naming == EXD_NAMED_BY_KEY) return NULL;
    if (column->type != EXD_NO_KIND) return refuse_change_of_type(encoder, type, column->type);
    exd_error *error = list_column(&encoder->newly_typed, column);
    if (!error) column->type = type;
    return error;
}

static EXD_INLINE exd_error *list_of(exd_encoder *encoder, const exd_row_cell *cell,
                                     exd_stored_type type, exd_conversion conversion,
                                     exd_list *list) {
    const exd_dtype dtype = exd_stored_dtype(type);
    *list = (exd_list){.type = type, .count = cell->count, .data = cell->data};
    if (cell->dtype == dtype || cell->count == 0) return NULL;
    if (type == EXD_STORED_STRING) return exd_cell_mismatch(cell, dtype);
    return exd_cell_numbers(cell, dtype, conversion, &encoder->scratch, &list->data);
}

exd_error *exd_encoder_list_of(exd_encoder *encoder, const exd_row_cell *cell, exd_stored_type type,
                               exd_list *list) {
    return list_of(encoder, cell, type, (exd_conversion){0}, list);
}

/* ---- Cells ---- */

static bool is_flat(const exd_row_column *column, const exd_row_cell *cell) {
    return cell->depth < 2 && !column->is_sequence &&
           (!column->feature || column->feature->partition_count == 0);
}

/* A cell of the record itself, or of one example of a ranking list. */
static EXD_INLINE exd_error *put_in_part(exd_encoder *encoder, size_t part, exd_row_column *column,
                                         const exd_row_cell *cell) {
    exd_error *error = NULL;
    exd_row_cell packed;
    if (EXD_UNLIKELY(column->packing.encoding) && cell->dtype != EXD_STRING) {
        packed = *cell;
        cell = &packed;
        error = exd_pack(&encoder->packer, column->packing, column->conversion, &encoder->scratch,
                         &packed);
        if (error) return error;
    }
    const exd_stored_type type =
        column->is_typed_by_spec ? column->type : exd_cell_natural_type(cell);
    exd_list values;
    error = list_of(encoder, cell, type, column->conversion, &values);
    /* An integer beyond int64 is valid if type inference later finds that the key holds floats. */
    if (error && type == EXD_STORED_INT64) encoder->needs_type_inference = true;
    if (!error && type != column->type) error = set_type(encoder, column, type);
    if (error) return error;
    if (is_flat(column, cell))
        return exd_message_add(&encoder->message, part, column->key, &values);
    return exd_add_keys(&encoder->message, part, column, cell, &values, &encoder->scratch);
}

/* `length` may be NULL. */
static exd_error *put_unpadded(exd_encoder *encoder, size_t part, exd_row_column *column,
                               exd_row_cell cell, const exd_row_cell *length) {
    exd_error *error = length ? cut_padding(column, length, &encoder->scratch, &cell) : NULL;
    return error ? error : put_in_part(encoder, part, column, &cell);
}

static exd_error *count_examples(exd_encoder *encoder, const exd_row_column *column,
                                 const exd_row_cell *cell) {
    if (cell->depth == 0) {
        return exd_error_new(EXD_SHAPE_MISMATCH,
                             "it is a single value, but must be a list with one for each example");
    }
    if (!encoder->first_list) {
        encoder->first_list = column;
        encoder->message.example_count = exd_cell_length(cell);
    }
    if (exd_cell_length(cell) == encoder->message.example_count) return NULL;
    return exd_error_new(EXD_SHAPE_MISMATCH, "it has %s, but %s has %zu",
                         exd_count_text(exd_cell_length(cell), "example").text,
                         exd_quote(encoder->first_list->name).text, encoder->message.example_count);
}

/* `lengths` may be NULL. */
EXD_NOINLINE static exd_error *put_examples(exd_encoder *encoder, exd_row_column *column,
                                            const exd_row_cell *cell, const exd_row_cell *lengths) {
    exd_error *error = count_examples(encoder, column, cell);
    if (!error && lengths)
        error = exd_error_in_key(count_examples(encoder, column, lengths), column->lengths->name);
    for (size_t i = 0; !error && i < encoder->message.example_count; i++) {
        exd_row_cell item, length;
        if (!exd_cell_item(cell, i, &encoder->scratch, &item) ||
            (lengths && !exd_cell_item(lengths, i, &encoder->scratch, &length)))
            return exd_account_error(encoder->scratch.account);
        error = put_unpadded(encoder, EXD_FIRST_EXAMPLE_PART + i, column, item,
                             lengths ? &length : NULL);
        error = exd_error_in_example(error, (int64_t)i);
    }
    return error;
}

EXD_NOINLINE static exd_error *defer_cell(exd_encoder *encoder, exd_row_column *column,
                                          const exd_row_cell *cell) {
    if (column->deferred) return exd_error_new(EXD_MALFORMED_RECORD, "it is given twice");
    exd_error *error = list_column(&encoder->deferred, column);
    if (error) return error;
    column->deferred = exd_cell_copy(cell, &encoder->scratch);
    return column->deferred ? NULL : exd_account_error(encoder->scratch.account);
}

/* The number of real examples that the row gives for a padded ranking list, or SIZE_MAX. */
static exd_error *find_list_length(exd_encoder *encoder, size_t *out) {
    *out = SIZE_MAX;
    for (size_t i = 0; i < exd_array_count(&encoder->deferred); i++) {
        const exd_row_column *column = encoder->deferred.items[i];
        if (!column->is_list_length) continue;
        const void *number;
        exd_error *error = exd_cell_numbers(column->deferred, EXD_INT64, (exd_conversion){0},
                                            &encoder->scratch, &number);
        if (error) return exd_error_in_key(error, column->name);
        const size_t list_size = encoder->columns.plan->spec.list_size;
        if (column->deferred->depth > 0 || exd_load64(number) > list_size ||
            (*out != SIZE_MAX && exd_load64(number) != *out)) {
            return exd_error_in_key(
                exd_error_new(EXD_SHAPE_MISMATCH,
                              "it must be one number, up to the list_size of %zu, "
                              "and the same for every example feature",
                              list_size),
                column->name);
        }
        *out = exd_load64(number);
    }
    return NULL;
}

static bool cut_list(exd_row_cell *cell, size_t length, exd_arena *scratch) {
    return cell->depth == 0 || exd_cell_length(cell) <= length ||
           exd_cell_slice(cell, 0, length, scratch, cell);
}

static exd_error *put_deferred_column(exd_encoder *encoder, exd_row_column *column,
                                      size_t list_length) {
    exd_row_cell cell = *column->deferred, lengths = {0};
    const bool has_lengths = column->lengths && column->lengths->deferred;
    if (has_lengths) lengths = *column->lengths->deferred;
    if (!column->is_per_example)
        return put_unpadded(encoder, EXD_FEATURES_PART, column, cell,
                            has_lengths ? &lengths : NULL);
    if (!cut_list(&cell, list_length, &encoder->scratch) ||
        !cut_list(&lengths, list_length, &encoder->scratch))
        return exd_account_error(encoder->scratch.account);
    return put_examples(encoder, column, &cell, has_lengths ? &lengths : NULL);
}

static exd_error *put_deferred(exd_encoder *encoder) {
    size_t list_length;
    exd_error *error = find_list_length(encoder, &list_length);
    for (size_t i = 0; !error && i < exd_array_count(&encoder->deferred); i++) {
        exd_row_column *column = encoder->deferred.items[i];
        if (column->feature)
            error =
                exd_error_in_key(put_deferred_column(encoder, column, list_length), column->name);
    }
    return error;
}

static EXD_INLINE exd_error *put(exd_encoder *encoder, exd_row_column *column,
                                 const exd_row_cell *cell) {
    if (column->members) {
        return exd_error_new(EXD_TYPE_MISMATCH, "it is a SparseFeature, so it must have the "
                                                "members \"indices_0\" and \"values\"");
    }
    if (column->is_deferred) return defer_cell(encoder, column, cell);
    if (column->is_per_example) return put_examples(encoder, column, cell, NULL);
    return put_in_part(encoder, EXD_FEATURES_PART, column, cell);
}

exd_error *exd_encoder_put(exd_encoder *encoder, exd_row_column *column, const exd_row_cell *cell) {
    return put(encoder, column, cell);
}

exd_error *exd_encoder_put_built(exd_encoder *encoder, exd_row_column *column) {
    exd_row_cell cell;
    exd_error *error = exd_builder_finish(&encoder->builder, &cell);
    return error ? error : put(encoder, column, &cell);
}

/* ---- Rows ---- */

static void forget_last_row(exd_encoder *encoder) {
    for (size_t i = 0; i < exd_array_count(&encoder->newly_typed); i++)
        encoder->newly_typed.items[i]->type = EXD_NO_KIND;
    for (size_t i = 0; i < exd_array_count(&encoder->deferred); i++)
        encoder->deferred.items[i]->deferred = NULL;
    exd_array_set_count(&encoder->newly_typed, 0);
    exd_array_set_count(&encoder->deferred, 0);
    encoder->record.size = 0;
    encoder->first_list = NULL;
    encoder->is_serialized = encoder->needs_type_inference = false;
    exd_arena_reset(&encoder->scratch);
}

exd_error *exd_encoder_begin_row(exd_encoder *encoder) {
    forget_last_row(encoder);
    exd_error *error = exd_message_begin(&encoder->message);
    encoder->message.is_ranking_list =
        encoder->plan && encoder->plan->spec.form == EXD_RANKING_FORM;
    return error;
}

exd_error *exd_encoder_end_row(exd_encoder *encoder, exd_span *record) {
    exd_error *error = exd_array_count(&encoder->deferred) > 0 ? put_deferred(encoder) : NULL;
    if (!error && !encoder->is_serialized)
        error = exd_message_finish(&encoder->message, &encoder->record);
    *record = exd_buffer_span(&encoder->record);
    if (!error) exd_array_set_count(&encoder->newly_typed, 0);
    return error;
}
