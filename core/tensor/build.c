#include "tensor/build.h"

#include <string.h>

#include "base/size.h"
#include "tensor/pad.h"

exd_tensor *exd_vector_new(exd_arena *arena, exd_values values) {
    int64_t *shape;
    exd_tensor *tensor = exd_tensor_new(arena, values, 1, &shape);
    if (tensor) shape[0] = (int64_t)values.count;
    return tensor;
}

size_t exd_level_longest(const exd_level *level) {
    size_t longest = 0;
    for (size_t i = 0; i < level->count; i++)
        longest = exd_size_max(longest, (size_t)(level->offsets[i + 1] - level->offsets[i]));
    return longest;
}

/* ---- Dense ---- */

/* The rows of a feature with pad_to are padded already. */
static bool needs_padding(const exd_rows *rows) {
    return rows->depth > 0 && rows->levels[0].offsets;
}

static size_t dense_size(const exd_output *output) {
    const exd_rows *rows = &output->rows;
    if (!needs_padding(rows)) return 0;
    const size_t lengths = output->feature->is_sequence ? rows->levels[0].count : 0;
    return exd_size_add(lengths * sizeof(int64_t),
                        exd_pad_size(rows, exd_level_longest(&rows->levels[0])));
}

static bool build_lengths(exd_output *output, const exd_builder *builder) {
    const exd_level *records = &output->rows.levels[0];
    const int64_t *lengths = output->rows.lengths;
    if (!lengths) lengths = exd_level_lengths(records, builder->arena);
    if (!lengths) return false;
    const exd_values values = {.dtype = EXD_INT64, .count = records->count, .data = lengths};
    int64_t *no_shape;
    output->lengths = builder->is_scalar ? exd_tensor_new(builder->arena, values, 0, &no_shape)
                                         : exd_vector_new(builder->arena, values);
    return output->lengths != NULL;
}

static bool build_dense(exd_output *output, const exd_builder *builder) {
    const exd_rows *rows = &output->rows;
    int64_t *shape;
    exd_tensor *tensor =
        exd_tensor_new(builder->arena, rows->values, !builder->is_scalar + rows->depth, &shape);
    if (!tensor) return false;
    output->values = tensor;

    if (!builder->is_scalar) *shape++ = (int64_t)builder->batch_size;
    for (size_t i = 0; i < rows->depth; i++) shape[i] = (int64_t)rows->levels[i].width;
    if (needs_padding(rows)) {
        const size_t longest = exd_level_longest(&rows->levels[0]);
        if (!exd_pad(rows, longest, builder->arena, &tensor->values)) return false;
        shape[0] = (int64_t)longest;
    }
    return (!output->feature->is_sequence && !rows->lengths) || build_lengths(output, builder);
}

/* ---- Sparse ---- */

/* Two indices of the form [record, position]. The compiler maps it to the vectors it has. */
typedef int64_t index_pair __attribute__((vector_size(4 * sizeof(int64_t))));

/* Indices are written eight at a time, so that a short row takes no branch on its length. Each
 * row overwrites the excess of the one before, and the last needs this many numbers to spare. */
enum { INDEX_SLACK = 16 };

static EXD_INLINE void index_records(exd_listed_rows rows, int64_t *indices) {
    const index_pair next_pair = {0, 2, 0, 2};
    int64_t *out = indices;
    for (const exd_listed_row *row = rows.data; row < rows.data + rows.count; row++) {
        int64_t *const end = indices + 2 * row->end;
        index_pair pair = {row->row, 0, row->row, 1};
        do {
            for (size_t i = 0; i < INDEX_SLACK; i += 4, pair += next_pair)
                memcpy(out + i, &pair, sizeof pair);
            out += INDEX_SLACK;
        } while (out < end);
        out = end;
    }
}

#ifdef __x86_64__
EXD_AVX2 static void index_records_avx2(exd_listed_rows rows, int64_t *indices) {
    index_records(rows, indices);
}
#endif

static void index_records_on(exd_cpu cpu, exd_listed_rows rows, int64_t *indices) {
#ifdef __x86_64__
    if (exd_cpu_has_avx2(cpu)) {
        index_records_avx2(rows, indices);
        return;
    }
#endif
    (void)cpu;
    index_records(rows, indices);
}

/* The same for rows of one value at most. An empty one is overwritten by the next. */
static void index_single_values(exd_listed_rows rows, int64_t *restrict indices) {
    int64_t start = 0;
    for (size_t i = 0; i < rows.count; start = rows.data[i++].end) {
        indices[2 * start] = rows.data[i].row;
        indices[2 * start + 1] = 0;
    }
}

static int64_t longest_row(exd_listed_rows rows) {
    int64_t longest = 0;
    int64_t start = 0;
    for (size_t i = 0; i < rows.count; start = rows.data[i++].end) {
        if (rows.data[i].end - start > longest) longest = rows.data[i].end - start;
    }
    return longest;
}

/* [record, step, position], `at_once` at a time for the same reason, even for an empty step. */
static EXD_INLINE void index_steps(const exd_level *records, const exd_level *steps, size_t at_once,
                                   int64_t *restrict indices) {
    for (size_t record = 0; record < records->count; record++) {
        const int64_t *offsets = steps->offsets + records->offsets[record];
        const int64_t step_count = records->offsets[record + 1] - records->offsets[record];
        for (int64_t step = 0; step < step_count; step++) {
            int64_t *out = indices + 3 * offsets[step];
            const int64_t length = offsets[step + 1] - offsets[step];
            int64_t position = 0;
            do {
                for (size_t i = 0; i < at_once; i++) {
                    *out++ = (int64_t)record;
                    *out++ = step;
                    *out++ = position++;
                }
            } while (position < length);
        }
    }
}

/* [step, position], for a record with no batch around it. */
static void index_lone_steps(const exd_level *steps, int64_t *out) {
    for (size_t step = 0; step < steps->count; step++) {
        for (int64_t i = steps->offsets[step]; i < steps->offsets[step + 1]; i++) {
            *out++ = (int64_t)step;
            *out++ = i - steps->offsets[step];
        }
    }
}

/* [record, i0, i1, ...], from the index keys of a SparseFeature. */
static void index_by_keys(const exd_output *output, bool is_scalar, int64_t *out) {
    const exd_rows *rows = &output->rows;
    const exd_level *records = &rows->levels[0];
    for (size_t record = 0; record < records->count; record++) {
        for (int64_t i = records->offsets[record]; i < records->offsets[record + 1]; i++) {
            if (!is_scalar) *out++ = (int64_t)record;
            for (size_t axis = 0; axis < output->feature->index_count; axis++)
                *out++ = ((const int64_t *)rows->indices[axis].data)[i];
        }
    }
}

static void write_indices(const exd_output *output, const exd_builder *builder,
                          const int64_t *dense_shape, int64_t *out) {
    const exd_rows *rows = &output->rows;
    if (rows->indices) {
        index_by_keys(output, builder->is_scalar, out);
    } else if (output->feature->is_sequence && builder->is_scalar) {
        index_lone_steps(&rows->levels[1], out);
    } else if (output->feature->is_sequence && dense_shape[2] <= 1) {
        index_steps(&rows->levels[0], &rows->levels[1], 1, out);
    } else if (output->feature->is_sequence) {
        index_steps(&rows->levels[0], &rows->levels[1], INDEX_SLACK / 3, out);
    } else if (builder->is_scalar) {
        for (size_t i = 0; i < rows->values.count; i++) out[i] = (int64_t)i;
    } else if (dense_shape[1] <= 1) {
        index_single_values(rows->listed, out);
    } else {
        index_records_on(builder->cpu, rows->listed, out);
    }
}

static void write_dense_shape(const exd_output *output, const exd_builder *builder, int64_t *out) {
    const exd_rows *rows = &output->rows;
    if (!builder->is_scalar) *out++ = (int64_t)builder->batch_size;
    for (size_t i = 0; i < output->feature->index_count; i++)
        *out++ = output->feature->indices[i].size;
    for (size_t i = 0; !rows->indices && i < rows->depth; i++)
        *out++ = rows->listed.data ? longest_row(rows->listed)
                                   : (int64_t)exd_level_longest(&rows->levels[i]);
}

static size_t rank_of(const exd_output *output, const exd_builder *builder) {
    const exd_rows *rows = &output->rows;
    return !builder->is_scalar + (rows->indices ? output->feature->index_count : rows->depth);
}

static size_t sparse_size(const exd_output *output, const exd_builder *builder) {
    return exd_size_mul(output->rows.values.count, rank_of(output, builder) * sizeof(int64_t));
}

bool exd_set_sparse_parts(exd_output *output, const int64_t *indices, size_t count,
                          const int64_t *dense_shape, size_t rank, exd_arena *arena) {
    int64_t *shape;
    output->indices = exd_tensor_new(
        arena, (exd_values){.dtype = EXD_INT64, .count = count * rank, .data = indices}, 2, &shape);
    if (!output->indices) return false;
    shape[0] = (int64_t)count;
    shape[1] = (int64_t)rank;
    output->dense_shape =
        exd_vector_new(arena, (exd_values){.dtype = EXD_INT64, .count = rank, .data = dense_shape});
    return output->dense_shape != NULL;
}

/* Its loops take more instructions if it is inlined into exd_build(). */
EXD_NOINLINE static bool build_sparse(exd_output *output, const exd_builder *builder) {
    exd_arena *arena = builder->arena;
    const size_t count = output->rows.values.count;
    const size_t rank = rank_of(output, builder);
    int64_t *indices = exd_arena_array(arena, count * rank + INDEX_SLACK, sizeof *indices);
    int64_t *dense_shape = indices ? exd_arena_array(arena, rank, sizeof *dense_shape) : NULL;
    if (!dense_shape) return false;
    write_dense_shape(output, builder, dense_shape);
    write_indices(output, builder, dense_shape, indices);
    output->values = exd_vector_new(arena, output->rows.values);
    return output->values && exd_set_sparse_parts(output, indices, count, dense_shape, rank, arena);
}

/* ---- Ragged ---- */

/* The levels that become splits. The uniform ones after them become dimensions of the values. */
static size_t split_level_count(const exd_rows *rows) {
    size_t count = rows->depth;
    while (!rows->levels[count - 1].offsets) count--;
    return count;
}

static bool is_ready_as_splits(const exd_level *level, exd_dtype dtype) {
    return level->offsets && dtype == EXD_INT64;
}

static size_t ragged_size(const exd_output *output) {
    const exd_dtype dtype = exd_feature_splits_dtype(output->feature);
    size_t size = 0;
    for (size_t i = split_level_count(&output->rows); i-- > 0;) {
        const exd_level *level = &output->rows.levels[i];
        if (!is_ready_as_splits(level, dtype))
            size = exd_size_add(size, exd_size_mul(level->count + 1, exd_dtype_width(dtype)));
    }
    return size;
}

bool exd_ragged_splits_fit(const exd_output *output) {
    if (exd_feature_splits_dtype(output->feature) == EXD_INT64) return true;
    for (size_t i = split_level_count(&output->rows); i-- > 0;) {
        const exd_level *level = &output->rows.levels[i];
        if (exd_level_start(level, level->count) > INT32_MAX) return false;
    }
    return true;
}

const void *exd_splits_new(const exd_level *level, exd_dtype dtype, exd_arena *arena) {
    void *splits = exd_arena_array(arena, level->count + 1, exd_dtype_width(dtype));
    if (!splits) return NULL;
    if (dtype == EXD_INT32) {
        for (size_t i = 0; i <= level->count; i++)
            ((int32_t *)splits)[i] = (int32_t)exd_level_start(level, i);
    } else {
        for (size_t i = 0; i <= level->count; i++)
            ((int64_t *)splits)[i] = (int64_t)exd_level_start(level, i);
    }
    return splits;
}

static bool build_splits(exd_output *output, const exd_level *levels, size_t count,
                         exd_arena *arena) {
    const exd_dtype dtype = exd_feature_splits_dtype(output->feature);
    exd_tensor *tensors = exd_arena_alloc(arena, count, sizeof *tensors);
    int64_t *sizes = tensors ? exd_arena_alloc(arena, count, sizeof *sizes) : NULL;
    if (!sizes) return false;
    for (size_t i = 0; i < count; i++) {
        const void *splits = is_ready_as_splits(&levels[i], dtype)
                                 ? levels[i].offsets
                                 : exd_splits_new(&levels[i], dtype, arena);
        if (!splits) return false;
        sizes[i] = (int64_t)levels[i].count + 1;
        tensors[i] =
            (exd_tensor){.values = {.dtype = dtype, .count = levels[i].count + 1, .data = splits},
                         .rank = 1,
                         .shape = &sizes[i]};
    }
    output->row_splits = tensors;
    output->row_splits_count = count;
    return true;
}

static bool build_ragged(exd_output *output, const exd_builder *builder) {
    const exd_rows *rows = &output->rows;
    const size_t split_count = split_level_count(rows);
    int64_t *shape;
    output->values =
        exd_tensor_new(builder->arena, rows->values, 1 + rows->depth - split_count, &shape);
    if (!output->values) return false;
    const exd_level *innermost = &rows->levels[split_count - 1];
    *shape++ = (int64_t)exd_level_start(innermost, innermost->count);
    for (size_t i = split_count; i < rows->depth; i++) *shape++ = (int64_t)rows->levels[i].width;

    /* Scalar input has no level of records, and what is left with no splits at all is dense. */
    const size_t first = builder->is_scalar ? 1 : 0;
    if (first < split_count)
        return build_splits(output, rows->levels + first, split_count - first, builder->arena);
    output->kind = EXD_DENSE;
    return true;
}

/* ---- Any kind ---- */

size_t exd_built_size(const exd_output *output, const exd_builder *builder) {
    if (output->kind == EXD_DENSE) return dense_size(output);
    if (output->kind == EXD_SPARSE) return sparse_size(output, builder);
    return ragged_size(output);
}

bool exd_build(exd_output *output, const exd_builder *builder) {
    if (output->kind == EXD_DENSE) return build_dense(output, builder);
    if (output->kind == EXD_SPARSE) return build_sparse(output, builder);
    return build_ragged(output, builder);
}
