#include "encode/columns.h"

#include <stdio.h>

#include "base/text.h"
#include "encode/error_context.h"
#include "formats/response/table.h"

exd_row_column *exd_column_numbered(const exd_columns *columns, size_t number) {
    return columns->by_number.items[number];
}

static exd_row_column *known_column(const exd_columns *columns, exd_span name) {
    const size_t number = exd_keyset_find(&columns->names, name);
    return number == EXD_NO_KEY ? NULL : exd_column_numbered(columns, number);
}

/* The name is new, and outlives the columns. NULL if memory is refused. */
static exd_row_column *add_column(exd_columns *columns, exd_row_column column) {
    exd_row_column *added = exd_arena_alloc(&columns->arena, 1, sizeof *added);
    if (!added || !column.name.data || !exd_array_reserve(&columns->by_number, 1) ||
        exd_keyset_add(&columns->names, column.name) == EXD_NO_KEY)
        return NULL;
    *added = column;
    added->number = columns->names.count - 1;
    return exd_array_push(&columns->by_number, added) ? added : NULL;
}

static exd_row_column key_column(exd_span name, exd_span key, exd_stored_type type) {
    return (exd_row_column){.name = name, .key = key, .type = type, .is_typed_by_spec = true};
}

/* ---- The columns of a spec ---- */

/* The lists around each stored value, in a record or in an example of a ranking list. */
static size_t stored_depth(const exd_feature *feature) {
    if (feature->kind == EXD_FIXED_LEN_FEATURE) return feature->rank;
    if (feature->kind == EXD_FIXED_LEN_SEQUENCE_FEATURE) return 1 + feature->rank;
    return feature->is_sequence + 1U + feature->partition_count;
}

static void take_conversion(exd_row_column *column, const exd_feature *feature) {
    column->packing = (exd_packing){.encoding = feature->decode, .depth = stored_depth(feature)};
    column->conversion = (exd_conversion){.undoes_cast = exd_dtype_is_float(feature->cast),
                                          .limits_rounding = feature->cast == EXD_FLOAT64,
                                          .is_bitcast = feature->is_bitcast};
}

static bool add_members(exd_row_column *column, exd_arena *arena) {
    const exd_feature *feature = column->feature;
    exd_row_column *members = exd_arena_alloc(arena, feature->index_count + 1, sizeof *members);
    if (!members) return false;
    for (size_t i = 0; i < feature->index_count; i++) {
        char text[32];
        (void)snprintf(text, sizeof text, "indices_%zu", i);
        const exd_span name = exd_arena_copy(arena, exd_span_of(text));
        if (!name.data) return false;
        members[i] = key_column(name, feature->indices[i].key, EXD_STORED_INT64);
        members[i].is_per_example = column->is_per_example;
    }
    members[feature->index_count] = *column;
    members[feature->index_count].name = exd_span_of("values");
    column->members = members;
    column->member_count = feature->index_count + 1;
    return true;
}

static exd_row_column *add_output(exd_columns *columns, exd_span name, const exd_feature *given) {
    exd_feature *feature = exd_arena_alloc(&columns->arena, 1, sizeof *feature);
    if (!feature) return NULL;
    *feature = given->is_per_example ? exd_feature_of_part(*given) : *given;
    exd_row_column column = key_column(name, feature->value_key, exd_dtype_stored(feature->dtype));
    column.is_sequence = feature->is_sequence;
    column.is_per_example = given->is_per_example;
    column.feature = feature;
    take_conversion(&column, feature);
    if (feature->kind == EXD_SPARSE_FEATURE && !add_members(&column, &columns->arena)) return NULL;
    return add_column(columns, column);
}

static bool add_lengths(exd_columns *columns, exd_span name, exd_row_column *output) {
    exd_row_column lengths = key_column(name, name, EXD_STORED_INT64);
    lengths.is_deferred = output->is_deferred = true;
    output->lengths = add_column(columns, lengths);
    return output->lengths != NULL;
}

/* A row of a dataset pads a ranking list to list_size, and has its length as NAME.lengths. */
static bool add_list_lengths(exd_columns *columns, size_t output_count) {
    for (size_t i = 0; i < output_count; i++) {
        exd_row_column *output = exd_column_numbered(columns, i);
        if (!output->is_per_example) continue;
        output->is_deferred = true;
        const exd_span name = exd_lengths_column_name(output->name, &columns->arena);
        if (name.data && known_column(columns, name)) continue;
        exd_row_column length = key_column(name, name, EXD_STORED_INT64);
        length.is_deferred = length.is_list_length = true;
        if (!add_column(columns, length)) return false;
    }
    return true;
}

static exd_error *add_outputs(exd_columns *columns, const exd_spec *spec) {
    const exd_span *names;
    exd_error *error = exd_column_names(spec, &columns->arena, &names);
    if (error) return error;
    const exd_span *lengths_name = names + spec->feature_count;
    for (size_t i = 0; i < spec->feature_count; i++) {
        const exd_feature *feature = &spec->features[i];
        exd_row_column *column = add_output(columns, names[i], feature);
        if (!column ||
            (exd_feature_shows_lengths(feature) && !add_lengths(columns, *lengths_name++, column)))
            return exd_account_error(columns->arena.account);
    }
    if (spec->list_size == 0 || add_list_lengths(columns, columns->names.count)) return NULL;
    return exd_account_error(columns->arena.account);
}

/* Features come before feature lists. So if their names clash, the list is renamed, as it is among
 * outputs. */
static exd_error *add_keys(exd_columns *columns, const exd_plan *plan) {
    for (size_t i = 0; i < plan->key_count; i++) {
        const exd_slot *slot = &plan->slots[i];
        exd_row_column column = key_column(slot->key, slot->key, slot->type);
        column.is_sequence = slot->feature->is_sequence;
        if (slot->is_converted) take_conversion(&column, slot->feature);
        while (column.name.data && known_column(columns, column.name))
            column.name = exd_sequence_column_name(column.name, &columns->arena);
        if (!add_column(columns, column)) return exd_account_error(columns->arena.account);
    }
    return NULL;
}

exd_error *exd_columns_init(exd_columns *columns, const exd_plan *plan, exd_row_naming naming,
                            exd_account *account) {
    *columns = (exd_columns){.plan = plan,
                             .naming = naming,
                             .names.account = account,
                             .by_number.buffer.account = account,
                             .arena.account = account};
    if (!plan) return NULL;
    return naming == EXD_NAMED_BY_KEY ? add_keys(columns, plan) : add_outputs(columns, &plan->spec);
}

void exd_columns_clear(exd_columns *columns) {
    exd_keyset_clear(&columns->names);
    exd_array_clear(&columns->by_number);
    exd_arena_clear(&columns->arena);
}

exd_error *exd_columns_drop_origins(exd_columns *columns) {
    static const exd_span names[] = {EXD_BYTES("_record"), EXD_BYTES("_file")};
    for (size_t i = 0; i < EXD_COUNT_OF(names); i++) {
        if (!known_column(columns, names[i]) &&
            !add_column(columns, (exd_row_column){.name = names[i], .is_dropped = true}))
            return exd_account_error(columns->arena.account);
    }
    return NULL;
}

/* ---- Finding ---- */

bool exd_columns_spec_has(const exd_columns *columns, exd_span name) {
    const exd_row_column *column = known_column(columns, name);
    return column && column->is_typed_by_spec;
}

static exd_error *refuse_name(const exd_columns *columns, exd_span name) {
    exd_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < columns->names.count; i++) {
        const exd_row_column *column = exd_column_numbered(columns, i);
        if (!column->is_dropped) exd_nearest_offer(&nearest, column->name);
    }
    if (!nearest.best.data)
        return exd_error_new(EXD_MALFORMED_RECORD, "the spec has no output of this name");
    return exd_error_new(EXD_MALFORMED_RECORD,
                         "the spec has no output of this name; did you mean %s?",
                         exd_quote(nearest.best).text);
}

static exd_error *find_or_add(exd_columns *columns, exd_span name, exd_row_column **out) {
    *out = known_column(columns, name);
    if (*out) return NULL;
    if (columns->plan && columns->naming == EXD_NAMED_BY_OUTPUT)
        return exd_error_in_key(refuse_name(columns, name), name);
    if (!exd_utf8_is_valid(name)) {
        return exd_error_in_key(
            exd_error_new(EXD_MALFORMED_RECORD, "it is not UTF-8, as protobuf requires of a key"),
            name);
    }
    const exd_span key = exd_arena_copy(&columns->arena, name);
    /* A key that a spec does not read is never seen again, so its rounding does no harm. */
    const exd_conversion conversion = {.limits_rounding = !columns->plan};
    *out = add_column(columns, (exd_row_column){.name = key, .key = key, .conversion = conversion});
    return *out ? NULL : exd_account_error(columns->arena.account);
}

exd_error *exd_columns_find_any(exd_columns *columns, exd_span name, exd_row_column **out) {
    exd_error *error = find_or_add(columns, name, out);
    if (columns->latest) columns->latest->successor = *out;
    columns->latest = *out;
    return error;
}

exd_error *exd_column_find_member(const exd_row_column *column, exd_span name,
                                  exd_row_column **out) {
    for (size_t i = 0; i < column->member_count; i++) {
        *out = &column->members[i];
        if (exd_span_equal(name, (*out)->name)) return NULL;
    }
    return exd_error_new(EXD_MALFORMED_RECORD,
                         "unknown member %s; this SparseFeature has \"values\", and %s from "
                         "\"indices_0\" on",
                         exd_quote(name).text,
                         exd_count_text(column->member_count - 1, "list").text);
}
