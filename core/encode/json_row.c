#include "encode/json_row.h"

#include "encode/error_context.h"
#include "encode/json_cell.h"
#include "encode/json_shown.h"

static exd_error *refuse_ambiguity(void) {
    return exd_error_new(
        EXD_TYPE_MISMATCH,
        "its only values are \"NaN\", \"Infinity\" or \"-Infinity\" in quotes, which "
        "may be floats or text; give a spec, or leave out the quotes for floats");
}

static EXD_INLINE exd_error *put_cell(exd_encoder *encoder, exd_row_column *column,
                                      exd_json_reader *json) {
    exd_span ignored;
    if (column->is_dropped || exd_json_peek(json) == EXD_JSON_NULL) {
        exd_json_read_raw(json, &ignored);
        return NULL;
    }
    /* Without a spec, "17" after 17 is a change of type, but "NaN" after 0.5 is not. */
    const bool is_known = column->is_typed_by_spec || column->type == EXD_STORED_FLOAT;
    const bool is_ambiguous = exd_read_json_cell(
        json, is_known ? exd_column_dtype(column) : EXD_NO_DTYPE, &encoder->builder);
    if (json->error) return NULL;
    encoder->needs_type_inference |= is_ambiguous && column->type != EXD_STORED_STRING;
    if (is_ambiguous && column->type == EXD_NO_KIND && !encoder->builder.error &&
        encoder->columns.naming == EXD_NAMED_BY_OUTPUT)
        return refuse_ambiguity();
    return exd_encoder_put_built(encoder, column);
}

static exd_error *put_struct(exd_encoder *encoder, const exd_row_column *column,
                             exd_json_reader *json) {
    exd_error *error = NULL;
    exd_json_read_object(json);
    for (exd_span name; !error && exd_json_next_member(json, &name);) {
        exd_row_column *member;
        error = exd_column_find_member(column, name, &member);
        if (!error) error = put_cell(encoder, member, json);
    }
    return error;
}

/* An error in the JSON reader takes precedence over `error`. */
static exd_error *first_fault(exd_json_reader *json, exd_error *error) {
    return json->error ? exd_error_first(exd_json_take_fault(json), error) : error;
}

static exd_error *put_member(exd_encoder *encoder, exd_span name, exd_json_reader *json,
                             bool *has_columns) {
    exd_row_column *column;
    exd_error *error = exd_columns_find(&encoder->columns, name, &column);
    if (error) return error;
    *has_columns |= !column->is_dropped;
    const bool is_struct = column->members && exd_json_peek(json) == EXD_JSON_OBJECT;
    error = is_struct ? put_struct(encoder, column, json) : put_cell(encoder, column, json);
    return exd_error_in_key(first_fault(json, error), name);
}

static bool is_shown(const exd_encoder *encoder, exd_span name) {
    return exd_is_shown_member(name) && encoder->columns.naming == EXD_NAMED_BY_OUTPUT &&
           !exd_columns_spec_has(&encoder->columns, name);
}

static exd_error *put_row(exd_encoder *encoder, exd_json_reader *json) {
    exd_error *error = NULL;
    exd_shown shown = {.encoder = encoder, .json = json};
    bool has_columns = false;
    exd_json_read_object(json);
    for (exd_span name; !error && exd_json_next_member(json, &name);) {
        error = is_shown(encoder, name) ? exd_shown_read(&shown, name)
                                        : put_member(encoder, name, json, &has_columns);
    }
    if (error) return first_fault(json, error);
    error = exd_json_reader_finish(json);
    return error ? error : exd_shown_finish(&shown, has_columns);
}

exd_error *exd_encode_json_row(exd_encoder *encoder, exd_json_reader *json, exd_span *record) {
    exd_error *error = exd_encoder_begin_row(encoder);
    if (!error) error = put_row(encoder, json);
    return error ? error : exd_encoder_end_row(encoder, record);
}
