#include "inspect/sample.h"

#include "base/text.h"

/* Cuts between characters, so that the start of a text is still text. */
static exd_span start_of(exd_span string) {
    exd_span rest = string;
    while (rest.size > 0) {
        size_t taken = string.size - rest.size;
        size_t next = exd_utf8_length(rest);
        if (next == 0) next = 1;
        if (taken + next > EXD_SAMPLE_STRING_BYTES) return (exd_span){string.data, taken};
        exd_span_advance(&rest, next);
    }
    return string;
}

static bool has_room(exd_sample *sample) {
    sample->has_more = sample->count == EXD_SAMPLE_VALUES;
    return !sample->has_more;
}

static void take_ints(exd_sample *sample, exd_span run) {
    uint64_t value;
    while (exd_take_varint(&run, &value) == EXD_WIRE_OK && has_room(sample)) {
        sample->values[sample->count++].integer = (int64_t)value;
    }
}

static void take_floats(exd_sample *sample, exd_span run) {
    for (size_t at = 0; at < run.size && has_room(sample); at += sizeof(float)) {
        memcpy(&sample->values[sample->count++].real, run.data + at, sizeof(float));
    }
}

bool exd_sample_take(exd_sample *sample, exd_value feature, exd_arena *arena) {
    exd_runs runs = exd_runs_of(feature);
    sample->dtype = runs.dtype;
    exd_span run;
    while (!sample->has_more && exd_runs_next(&runs, &run)) {
        if (runs.dtype == EXD_INT64) {
            take_ints(sample, run);
        } else if (runs.dtype == EXD_FLOAT) {
            take_floats(sample, run);
        } else if (has_room(sample)) {
            exd_span copy = exd_arena_copy(arena, start_of(run));
            if (!copy.data) return false;
            sample->values[sample->count++].string = copy;
        }
    }
    return true;
}
