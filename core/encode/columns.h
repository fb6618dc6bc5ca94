/* The columns of the rows to encode, by name: those of a spec, or as many as the rows bring. */
#ifndef EXD_ENCODE_COLUMNS_H
#define EXD_ENCODE_COLUMNS_H

#include "base/array.h"
#include "base/keyset.h"
#include "encode/pack.h"
#include "spec/plan.h"

typedef enum exd_row_naming {
    /* As `parse` prints rows: by the spec's outputs, and nothing else. With no spec, by keys, each
     * of which keeps its type. */
    EXD_NAMED_BY_OUTPUT,
    /* By the record's keys. A spec only gives the types of those that it reads. */
    EXD_NAMED_BY_KEY,
} exd_row_naming;

typedef struct exd_row_column {
    exd_span name;
    exd_span key;
    size_t number;        /* In the order in which the columns were made. */
    exd_stored_type type; /* The spec's; or that of the other rows, if any had one. */
    bool is_typed_by_spec;
    bool is_sequence;    /* Its outermost list is of steps. */
    bool is_per_example; /* Its outermost list has an item for each example of a ranking list. */
    bool is_dropped;
    exd_conversion conversion;
    const exd_feature *feature; /* NULL if the column is just a key's values. */
    exd_packing packing;
    struct exd_row_column *successor; /* The column that was looked up after this one, last time. */

    /* A column and its NAME.lengths may come in either order, so their cells are deferred to the
     * row's end. */
    bool is_deferred;
    const exd_row_cell *deferred;
    const struct exd_row_column *lengths;
    bool is_list_length; /* It says how many examples of a padded ranking list are real. */

    /* SparseFeature: indices_0 and so on, then values. */
    size_t member_count;
    struct exd_row_column *members;
} exd_row_column;

typedef EXD_ARRAY(exd_row_column *) exd_column_array;

typedef struct exd_columns {
    const exd_plan *plan; /* May be NULL. */
    exd_row_naming naming;
    exd_keyset names;
    exd_column_array by_number; /* The column of each name. */
    exd_row_column *latest;     /* The one that was looked up last. */
    exd_arena arena;
} exd_columns;

/* Clear the columns even after a failure. */
EXD_MUST_CHECK exd_error *exd_columns_init(exd_columns *columns, const exd_plan *plan,
                                           exd_row_naming naming, exd_account *account);
void exd_columns_clear(exd_columns *columns);

/* Drops the columns that `parse` adds to say where a row is from, unless the spec has them. */
EXD_MUST_CHECK exd_error *exd_columns_drop_origins(exd_columns *columns);
/* Whether the name is that of an output of the spec, or of a key that it reads. */
bool exd_columns_spec_has(const exd_columns *columns, exd_span name);

/* `number` is below `names.count`. */
exd_row_column *exd_column_numbered(const exd_columns *columns, size_t number);
/* The general path of exd_columns_find(). */
EXD_MUST_CHECK exd_error *exd_columns_find_any(exd_columns *columns, exd_span name,
                                               exd_row_column **out);

/* Finds a column, or adds it if the naming allows. Its address never changes. Most rows name their
 * columns in one order, which spares the hashing. */
EXD_MUST_CHECK static inline exd_error *exd_columns_find(exd_columns *columns, exd_span name,
                                                         exd_row_column **out) {
    exd_row_column *guess = columns->latest ? columns->latest->successor : NULL;
    if (!guess || !exd_span_equal(guess->name, name))
        return exd_columns_find_any(columns, name, out);
    *out = columns->latest = guess;
    return NULL;
}

/* Finds a member of a column whose cells are structs. */
EXD_MUST_CHECK exd_error *exd_column_find_member(const exd_row_column *column, exd_span name,
                                                 exd_row_column **out);

/* The type that its values are to become, or EXD_NO_DTYPE if that is not known yet. */
static inline exd_dtype exd_column_dtype(const exd_row_column *column) {
    const exd_encoding *encoding = column->feature ? column->packing.encoding : NULL;
    return encoding ? encoding->dtype : exd_stored_dtype(column->type);
}

#endif
