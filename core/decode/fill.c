#include "decode/fill.h"

#include "data/array_codec.h"
#include "spec/conversion.h"

_Static_assert(EXD_COLUMN_SLACK >= EXD_VARINT_SLACK * sizeof(int64_t), "a reader overwrites more");

typedef struct filler {
    const exd_slot *slot;
    exd_column *column;
    exd_varint_reader read_varints;
    exd_converter *converter;
    exd_fill_fault *fault;
} filler;

static bool fail(const filler *fill, exd_code code) {
    fill->fault->code = code;
    return false;
}

static bool fail_damaged(const filler *fill, exd_wire_fault damage) {
    fill->fault->damage = damage;
    return fail(fill, EXD_MALFORMED_RECORD);
}

static bool append_offset(const filler *fill, exd_buffer *offsets, size_t end) {
    const int64_t offset = (int64_t)end;
    return exd_buffer_append(offsets, &offset, sizeof offset) || fail(fill, EXD_OUT_OF_MEMORY);
}

static exd_wire_fault damage_in_varints(exd_span segment) {
    uint64_t value;
    exd_wire_fault damage = EXD_WIRE_OK;
    while (!damage && segment.size > 0) damage = exd_take_varint(&segment, &value);
    return damage;
}

/* Damage can make a list seem to be of another kind, so damage is reported first. */
static bool fail_mistyped(const filler *fill, exd_segments *segments) {
    exd_wire_fault damage = EXD_WIRE_OK;
    for (exd_span segment; !damage && exd_segments_next(segments, &segment);) {
        if (segments->type == EXD_STORED_INT64) damage = damage_in_varints(segment);
    }
    if (segments->fault) damage = segments->fault;
    return damage ? fail_damaged(fill, damage) : fail(fill, EXD_TYPE_MISMATCH);
}

static bool append_segment(const filler *fill, exd_span segment) {
    exd_column *column = fill->column;
    exd_buffer *data = &column->data;
    const bool is_varints = fill->slot->type == EXD_STORED_INT64;
    const size_t size = is_varints ? exd_count_varints(segment) * sizeof(int64_t) : segment.size;
    if (!exd_buffer_reserve(data, size + EXD_COLUMN_SLACK)) return fail(fill, EXD_OUT_OF_MEMORY);

    if (!is_varints) {
        memcpy(exd_buffer_end(data), segment.data, size);
    } else if (fill->read_varints(segment, exd_buffer_end(data)) == EXD_BAD_VARINTS) {
        return fail_damaged(fill, damage_in_varints(segment));
    }
    data->size += size;
    return column->value_size || append_offset(fill, &column->string_offsets, data->size);
}

static bool fail_to_convert(const filler *fill) {
    fill->fault->reason = fill->converter->reason;
    fill->fault->is_out_of_bytes = fill->converter->is_out_of_bytes;
    return fail(fill, fill->converter->code);
}

static bool append_array(const filler *fill, exd_span string, size_t wanted) {
    exd_column *column = fill->column;
    if (fill->fault->found_count < wanted) {
        if (!exd_unpack(fill->converter, fill->slot->feature->decode, string, column->dtype,
                        &column->data))
            return fail_to_convert(fill);
        if (!column->value_size && !append_offset(fill, &column->string_offsets, column->data.size))
            return false;
    }
    fill->fault->found_count++;
    return true;
}

static bool append_cast(const filler *fill, exd_span segment, size_t wanted) {
    const size_t position = fill->fault->found_count;
    exd_cast_source numbers = {.dtype = EXD_FLOAT,
                               .data = segment.data,
                               .count = segment.size / sizeof(float),
                               .position = position};
    if (fill->slot->type == EXD_STORED_INT64) {
        exd_buffer *staging = &fill->converter->staging;
        if (!exd_buffer_reserve(staging, segment.size * sizeof(int64_t) + EXD_COLUMN_SLACK))
            return fail(fill, EXD_OUT_OF_MEMORY);
        numbers = (exd_cast_source){.dtype = exd_feature_cast_from(fill->slot->feature),
                                    .data = staging->data,
                                    .count = fill->read_varints(segment, exd_buffer_end(staging)),
                                    .position = position};
        if (numbers.count == EXD_BAD_VARINTS) return fail_damaged(fill, damage_in_varints(segment));
    }
    fill->fault->found_count += numbers.count;
    numbers.count = exd_size_min(numbers.count, wanted - exd_size_min(wanted, position));
    return exd_append_cast(fill->converter, numbers, fill->column->dtype, &fill->column->data) ||
           fail_to_convert(fill);
}

/* Values past those that are `wanted` will be cut off or refused, and so are only counted. */
static bool append_converted(const filler *fill, exd_segments *segments, size_t wanted) {
    const bool holds_arrays = fill->slot->type == EXD_STORED_STRING;
    fill->fault->found_count = 0;
    for (exd_span segment; exd_segments_next(segments, &segment);) {
        if (!(holds_arrays ? append_array : append_cast)(fill, segment, wanted)) return false;
    }
    return !segments->fault || fail_damaged(fill, segments->fault);
}

/* Appends a Feature's values, and notes its kind and their count in the fault. */
static bool append_feature(const filler *fill, exd_value feature, size_t wanted) {
    exd_segments segments = exd_segments_of(feature);
    if (segments.fault) return fail_damaged(fill, segments.fault);
    fill->fault->found_type = segments.type;
    if (segments.type && segments.type != fill->slot->type) return fail_mistyped(fill, &segments);
    if (fill->slot->is_converted) return append_converted(fill, &segments, wanted);

    const size_t count_before = exd_column_value_count(fill->column);
    exd_span segment;
    while (exd_segments_next(&segments, &segment)) {
        if (!append_segment(fill, segment)) return false;
    }
    if (segments.fault) return fail_damaged(fill, segments.fault);
    fill->fault->found_count = exd_column_value_count(fill->column) - count_before;
    return true;
}

static bool fill_fixed(const filler *fill, exd_cell cell) {
    const exd_slot *slot = fill->slot;
    if (!append_feature(fill, exd_cell_value(cell), slot->width)) return false;
    if (fill->fault->found_type || (cell.data && !slot->no_kind_is_missing))
        return fill->fault->found_count == slot->width || fail(fill, EXD_SHAPE_MISMATCH);
    if (slot->is_required) return fail(fill, EXD_MISSING_FEATURE);
    return exd_column_append(fill->column, slot->default_value) || fail(fill, EXD_OUT_OF_MEMORY);
}

/* For a row with more steps than its feature pads to. */
static bool may_truncate(const filler *fill, size_t steps) {
    if (fill->slot->feature->truncates) return true;
    fill->fault->found_steps = steps;
    return fail(fill, EXD_SHAPE_MISMATCH);
}

static bool fill_list(const filler *fill, size_t row, exd_cell cell) {
    const exd_slot *slot = fill->slot;
    exd_column *column = fill->column;
    if (!append_feature(fill, exd_cell_value(cell), slot->most_items)) return false;
    if (fill->fault->found_count % slot->width != 0) return fail(fill, EXD_SHAPE_MISMATCH);
    if (fill->fault->found_count > slot->most_items) {
        if (!may_truncate(fill, fill->fault->found_count / slot->width)) return false;
        exd_column_keep_values(column, (size_t)column->row_offsets[row] + slot->most_items);
    }
    const bool is_present = fill->fault->found_type != EXD_NO_KIND;
    const exd_listed_row listed = {(int64_t)row, (int64_t)exd_column_value_count(column)};
    if (column->layout == EXD_LAYOUT_SPARSE) {
        return !is_present || exd_buffer_append(&column->listed_rows, &listed, sizeof listed) ||
               fail(fill, EXD_OUT_OF_MEMORY);
    }
    column->present[row] = is_present;
    column->row_offsets[row + 1] = listed.end;
    return true;
}

/* A step past those that are kept is checked, and then forgotten. */
static bool append_step(const filler *fill, exd_value step) {
    exd_column *column = fill->column;
    if (fill->fault->step < fill->slot->most_items) {
        return append_feature(fill, step, fill->slot->width ? fill->slot->width : SIZE_MAX) &&
               append_offset(fill, &column->step_offsets, exd_column_value_count(column));
    }
    const size_t kept = exd_column_value_count(column);
    if (!append_feature(fill, step, 0)) return false;
    exd_column_keep_values(column, kept);
    return true;
}

static bool fill_steps(const filler *fill, size_t row, exd_cell cell) {
    const exd_slot *slot = fill->slot;
    exd_column *column = fill->column;
    if (!cell.data && slot->is_required) return fail(fill, EXD_MISSING_FEATURE);

    /* Damage or a wrong type in a later step still comes before a wrong count. */
    exd_fill_fault miscount = {0};
    exd_pieces steps = exd_steps_of(exd_cell_value(cell));
    for (exd_value step; exd_steps_next(&steps, &step); fill->fault->step++) {
        if (!append_step(fill, step)) return false;
        if (slot->width > 0 && fill->fault->found_count != slot->width && !miscount.code) {
            miscount = *fill->fault;
            miscount.code = EXD_SHAPE_MISMATCH;
        }
    }
    if (steps.fault) return fail_damaged(fill, steps.fault);
    if (fill->fault->step > slot->most_items && !may_truncate(fill, fill->fault->step))
        return false;
    *fill->fault = miscount;
    column->present[row] = cell.data != NULL;
    column->row_offsets[row + 1] = (int64_t)exd_offsets_item_count(&column->step_offsets);
    return !miscount.code;
}

bool exd_fill(const exd_slot *slot, exd_column *column, size_t row, exd_cell cell,
              exd_varint_reader read_varints, exd_converter *converter, exd_fill_fault *fault) {
    const filler fill = {.slot = slot,
                         .column = column,
                         .read_varints = read_varints,
                         .converter = converter,
                         .fault = fault};
    *fault = (exd_fill_fault){0};
    if (slot->layout == EXD_LAYOUT_FIXED) return fill_fixed(&fill, cell);
    if (slot->layout == EXD_LAYOUT_STEPS) return fill_steps(&fill, row, cell);
    return fill_list(&fill, row, cell);
}
