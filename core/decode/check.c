#include "decode/check.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "tensor/partition.h"

EXD_COLD EXD_PRINTF(3, 4) static exd_error *refuse(const exd_check *check, exd_span key,
                                                   const char *format, ...) {
    char detail[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    exd_location location = check->location;
    location.key = key;
    return exd_error_at(location, EXD_INVALID_PARTITION, "%s %s: %s",
                        exd_feature_kind_name(check->feature->kind),
                        exd_quote(check->feature->name).text, detail);
}

static size_t row_length(const exd_check *check, size_t slot, size_t row) {
    const int64_t *at = &check->columns[slot].row_offsets[row];
    return (size_t)(at[1] - at[0]);
}

/* Values or steps: the other key must have as many as the value key. */
static exd_error *check_same_length(const exd_check *check, size_t row, size_t slot, exd_span key,
                                    const char *noun) {
    const size_t length = row_length(check, slot, row);
    const size_t wanted = row_length(check, check->binding->values, row);
    if (length == wanted) return NULL;
    return refuse(check, key, "%s has %s, but %s has %zu", exd_quote(key).text,
                  exd_count_text(length, noun).text, exd_quote(check->feature->value_key).text,
                  wanted);
}

static exd_error *check_index(const exd_check *check, const exd_index *index, size_t slot) {
    for (size_t row = check->first_row; row < check->end_row; row++) {
        exd_error *error = check_same_length(check, row, slot, index->key, "value");
        if (error) return error;
    }
    const exd_numbers numbers =
        exd_numbers_between(&check->columns[slot], check->first_row, check->end_row);
    for (size_t i = 0; i < numbers.count; i++) {
        /* Unsigned, an unknown size is above every index. */
        if (numbers.data[i] >= 0 && (uint64_t)numbers.data[i] < (uint64_t)index->size) continue;
        if (index->size == EXD_UNKNOWN_SIZE) {
            return refuse(check, index->key,
                          "%s has %" PRId64 " at position %zu, but an index must be at least 0",
                          exd_quote(index->key).text, numbers.data[i], i);
        }
        return refuse(check, index->key,
                      "%s has %" PRId64 " at position %zu, but an index must be at least 0 and "
                      "below the size, %" PRId64,
                      exd_quote(index->key).text, numbers.data[i], i, index->size);
    }
    return NULL;
}

/* One partition of one list, which is a step or else the whole row. */
typedef struct partitioning {
    const exd_partition *partition;
    exd_numbers numbers;
    size_t items;
    size_t step;
} partitioning;

EXD_COLD static exd_error *refuse_partitioning(const exd_check *check, const partitioning *bad,
                                               const char *rule, size_t position) {
    const exd_partition *partition = bad->partition;
    char step[32] = "";
    if (check->feature->is_sequence) (void)snprintf(step, sizeof step, "in step %zu, ", bad->step);
    if (partition->kind == EXD_UNIFORM_ROW_LENGTH) {
        return refuse(check, check->feature->value_key,
                      "%sUniformRowLength %" PRId64 " must %s, which is %zu", step,
                      partition->length, rule, bad->items);
    }
    char number[64] = "";
    if (position < bad->numbers.count) {
        (void)snprintf(number, sizeof number, ", with %" PRId64 " at position %zu",
                       bad->numbers.data[position], position);
    }
    return refuse(check, partition->key, "%s%s %s must %s; it has %s for %s%s", step,
                  exd_partition_kind_name(partition->kind), exd_quote(partition->key).text, rule,
                  exd_count_text(bad->numbers.count, "number").text,
                  exd_count_text(bad->items, "item").text, number);
}

static exd_error *check_partitioning(const exd_check *check, const partitioning *next) {
    const exd_partition_kind kind = next->partition->kind;
    size_t position;
    const char *rule =
        exd_partition_violation(next->partition, next->numbers, next->items, &position);
    if (rule) return refuse_partitioning(check, next, rule, position);
    /* TensorFlow forgives empty splits only in a batch. */
    if (kind == EXD_ROW_SPLITS && check->is_scalar && next->numbers.count == 0)
        return refuse_partitioning(check, next, "not be empty or missing", 0);
    /* Only row ids can ask for more rows than the record has bytes. */
    if (kind == EXD_VALUE_ROW_IDS && next->items > 0 &&
        next->numbers.data[next->items - 1] >= INT32_MAX)
        return refuse_partitioning(check, next, "stay below 2^31-1", next->items - 1);
    return NULL;
}

static exd_error *check_list(const exd_check *check, size_t list, size_t step) {
    const int64_t *at = exd_column_list_offsets(&check->columns[check->binding->values]) + list;
    partitioning next = {.items = (size_t)(at[1] - at[0]), .step = step};
    for (size_t i = check->feature->partition_count; i-- > 0;) {
        next.partition = &check->feature->partitions[i];
        if (next.partition->kind != EXD_UNIFORM_ROW_LENGTH)
            next.numbers = exd_numbers_at(&check->columns[check->binding->structure[i]], list);
        exd_error *error = check_partitioning(check, &next);
        if (error) return error;
        next.items = exd_partition_row_count(next.partition, next.numbers, next.items);
        if (next.partition->kind != EXD_UNIFORM_ROW_LENGTH) *check->partition_rows += next.items;
    }
    return NULL;
}

/* Since every row kept has as many steps under each key, a step has one index in all columns. */
static exd_error *check_steps(const exd_check *check, size_t row) {
    const exd_feature *feature = check->feature;
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < feature->partition_count; i++) {
        const exd_partition *partition = &feature->partitions[i];
        if (partition->kind != EXD_UNIFORM_ROW_LENGTH)
            error =
                check_same_length(check, row, check->binding->structure[i], partition->key, "step");
    }
    const size_t first = (size_t)check->columns[check->binding->values].row_offsets[row];
    for (size_t step = 0; !error && step < row_length(check, check->binding->values, row); step++)
        error = check_list(check, first + step, step);
    return error;
}

exd_error *exd_check_structure(const exd_check *check) {
    const exd_feature *feature = check->feature;
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < feature->index_count; i++)
        error = check_index(check, &feature->indices[i], check->binding->structure[i]);
    if (feature->partition_count == 0) return error;
    for (size_t row = check->first_row; !error && row < check->end_row; row++)
        error = feature->is_sequence ? check_steps(check, row) : check_list(check, row, 0);
    return error;
}

size_t exd_check_work(const exd_check *check) {
    const exd_feature *feature = check->feature;
    size_t work = check->end_row - check->first_row;
    if (feature->is_sequence && feature->partition_count > 0) {
        const int64_t *offsets = check->columns[check->binding->values].row_offsets;
        work += (size_t)(offsets[check->end_row] - offsets[check->first_row]);
    }
    for (size_t i = 0; i < feature->index_count + feature->partition_count; i++) {
        if (feature->partition_count > 0 && feature->partitions[i].kind == EXD_UNIFORM_ROW_LENGTH)
            continue;
        const exd_column *column = &check->columns[check->binding->structure[i]];
        const int64_t first = column->row_offsets[check->first_row];
        const int64_t end = column->row_offsets[check->end_row];
        const int64_t *lists = exd_column_list_offsets(column);
        work += (size_t)(feature->is_sequence ? lists[end] - lists[first] : end - first);
    }
    return work;
}
