#include "tensor/nest.h"

#include "tensor/pad.h"
#include "tensor/partition.h"
#include "tensor/reorder.h"

/* Writes a uniform level for each dimension, below `count` lists. */
static void nest_shape(const int64_t *shape, size_t rank, size_t count, exd_level *levels) {
    for (size_t i = 0; i < rank; i++) {
        levels[i] = (exd_level){.count = count, .width = (size_t)shape[i]};
        count = exd_size_mul(count, levels[i].width);
    }
}

/* Makes the offsets of `lists` count groups of `width` items. */
static bool group_items(exd_level *lists, size_t width, exd_output_limit *limit) {
    if (width == 1) return true;
    int64_t *offsets = exd_output_limit_alloc(limit, lists->count + 1, sizeof *offsets);
    if (!offsets) return false;
    for (size_t i = 0; i <= lists->count; i++) offsets[i] = lists->offsets[i] / (int64_t)width;
    lists->offsets = offsets;
    return true;
}

static size_t item_count(const exd_level *lists, size_t list) {
    return (size_t)(lists->offsets[list + 1] - lists->offsets[list]);
}

/* Cuts the items of each of `lists` into `rows`, after which the lists hold those rows. */
static bool apply_partition(const exd_partition *partition, const exd_column *column,
                            exd_level *lists, exd_level *rows, exd_output_limit *limit) {
    if (partition->kind == EXD_UNIFORM_ROW_LENGTH) {
        const size_t width = (size_t)partition->length;
        *rows = (exd_level){.count = exd_level_start(lists, lists->count) / width, .width = width};
        return group_items(lists, width, limit);
    }
    int64_t *list_offsets = exd_output_limit_alloc(limit, lists->count + 1, sizeof *list_offsets);
    if (!list_offsets) return false;
    size_t count = 0;
    for (size_t i = 0; i < lists->count; i++) {
        list_offsets[i] = (int64_t)count;
        count = exd_size_add(count, exd_partition_row_count(partition, exd_numbers_at(column, i),
                                                            item_count(lists, i)));
    }
    list_offsets[lists->count] = (int64_t)count;

    int64_t *row_offsets =
        exd_output_limit_alloc(limit, exd_size_add(count, 1), sizeof *row_offsets);
    if (!row_offsets) return false;
    row_offsets[0] = 0;
    for (size_t i = 0; i < lists->count; i++) {
        exd_partition_write_ends(partition, exd_numbers_at(column, i), item_count(lists, i),
                                 lists->offsets[i], row_offsets + list_offsets[i] + 1);
    }
    *rows = (exd_level){.count = count, .offsets = row_offsets};
    lists->offsets = list_offsets;
    return true;
}

static bool attach_indices(const exd_feature *feature, const exd_binding *binding,
                           const exd_column *columns, exd_output_limit *limit, exd_rows *rows) {
    exd_values *indices = exd_arena_alloc(limit->arena, feature->index_count, sizeof *indices);
    if (!indices) return false;
    for (size_t i = 0; i < feature->index_count; i++)
        indices[i] = exd_column_values(&columns[binding->structure[i]]);
    rows->indices = indices;
    return feature->already_sorted || exd_sort_by_index(rows, indices, feature->index_count, limit);
}

/* Lists the rows of a column that keeps an offset for each, because other features read it. */
static bool list_rows(const exd_column *column, size_t count, exd_arena *arena, exd_rows *rows) {
    exd_listed_row *listed = exd_arena_alloc(arena, count, sizeof *listed);
    if (!listed) return false;
    rows->listed.data = listed;
    for (size_t row = 0; row < count; row++) {
        if (!column->present[row]) continue;
        listed[rows->listed.count++] = (exd_listed_row){(int64_t)row, column->row_offsets[row + 1]};
    }
    return true;
}

/* Writes the levels of the array that each of the column's values is. */
static bool nest_arrays(const exd_encoding *encoding, const exd_column *column,
                        exd_output_limit *limit, exd_level *levels) {
    const size_t count = exd_column_value_count(column);
    if (!exd_encoding_is_ragged(encoding)) {
        nest_shape(encoding->shape, encoding->rank, count, levels);
        return true;
    }
    const size_t row_size = exd_encoding_count(encoding) * exd_dtype_width(column->dtype);
    *levels = (exd_level){.count = count, .offsets = exd_offsets(&column->string_offsets)};
    nest_shape(encoding->shape + 1, encoding->rank - 1, column->data.size / row_size, levels + 1);
    return group_items(levels, row_size, limit);
}

/* Padded rows are never null, and have no offsets. */
static bool pad_rows(size_t steps, exd_output_limit *limit, exd_level *levels, exd_rows *rows) {
    exd_values padded;
    if (!exd_output_limit_spend(limit, exd_pad_size(rows, steps)) ||
        !exd_pad(rows, steps, limit->arena, &padded))
        return false;
    rows->values = padded;
    rows->present = NULL;
    levels[0] = (exd_level){.count = levels[0].count, .width = steps};
    for (size_t i = 1; i < rows->depth; i++)
        levels[i].count = levels[i - 1].count * levels[i - 1].width;
    return true;
}

static bool nest_steps(const exd_feature *feature, const exd_column *column,
                       exd_output_limit *limit, exd_level *levels, exd_rows *rows) {
    const size_t count = levels->count;
    if (!feature->is_sequence && !group_items(levels, column->width, limit)) return false;
    nest_shape(feature->shape, feature->rank, exd_level_start(levels, count), levels + 1);
    if (exd_feature_shows_lengths(feature)) {
        if (!exd_output_limit_spend(limit, count * sizeof(int64_t))) return false;
        rows->lengths = exd_level_lengths(levels, limit->arena);
        if (!rows->lengths) return false;
    }
    return !feature->pad_to || pad_rows((size_t)feature->pad_to, limit, levels, rows);
}

/* The depth of a feature's rows, without the dimensions of its arrays. */
static size_t depth_of(const exd_feature *feature) {
    if (feature->kind == EXD_FIXED_LEN_FEATURE) return feature->rank;
    if (feature->kind == EXD_FIXED_LEN_SEQUENCE_FEATURE) return 1 + feature->rank;
    return (feature->is_sequence ? 2 : 1) + feature->partition_count;
}

bool exd_nest(const exd_feature *feature, const exd_binding *binding, const exd_column *columns,
              size_t count, exd_output_limit *limit, exd_rows *rows) {
    const exd_column *column = &columns[binding->values];
    const size_t own_depth = depth_of(feature);
    const exd_encoding *encoding = feature->decode;
    *rows = (exd_rows){.depth = own_depth + (encoding ? encoding->rank : 0),
                       .present = column->present};
    rows->values = exd_column_values(column); /* In the literal, it would be copied, and stall. */
    if (rows->depth == 0) return true;
    if (feature->kind == EXD_VAR_LEN_FEATURE && !feature->is_sequence) {
        rows->listed = exd_column_listed_rows(column);
        return column->layout == EXD_LAYOUT_SPARSE || list_rows(column, count, limit->arena, rows);
    }
    exd_level *level = exd_arena_alloc(limit->arena, rows->depth, sizeof *level);
    if (!level) return false;
    rows->levels = level;
    if (encoding && !nest_arrays(encoding, column, limit, level + own_depth)) return false;
    if (feature->kind == EXD_FIXED_LEN_FEATURE) {
        nest_shape(feature->shape, feature->rank, count, level);
        return true;
    }

    *level = (exd_level){.count = count, .offsets = column->row_offsets};
    if (feature->kind == EXD_FIXED_LEN_SEQUENCE_FEATURE) {
        rows->padding = binding->padding;
        return nest_steps(feature, column, limit, level, rows);
    }
    if (feature->is_sequence) {
        level[1] = (exd_level){.count = exd_level_start(level, count),
                               .offsets = exd_column_list_offsets(column)};
        level++;
    }
    for (size_t i = feature->partition_count; i-- > 0;) {
        if (!apply_partition(&feature->partitions[i], &columns[binding->structure[i]], level,
                             level + 1 + i, limit))
            return false;
    }
    return feature->index_count == 0 || attach_indices(feature, binding, columns, limit, rows);
}
