/* What holds for every valid spec, and for every error in reading one. */
#ifndef EXD_TESTS_SPEC_PROMISES_H
#define EXD_TESTS_SPEC_PROMISES_H

#include "base/text.h"
#include "fuzzer.h"
#include "spec/json.h"
#include "spec/plan.h"

static inline void require_printable(const char *message) {
    require(exd_utf8_is_valid(exd_span_of(message)), "a message is UTF-8");
    for (; *message; message++) require((uint8_t)*message >= ' ', "a message has no controls");
}

static inline void require_round_trip(const exd_spec *spec) {
    exd_buffer first = {0}, second = {0};
    exd_plan *plan;
    require(!exd_spec_write_json(spec, &first), "the spec is written");
    require(!exd_plan_compile(exd_buffer_span(&first), &plan), "what is written compiles");
    require(!exd_spec_write_json(exd_plan_spec(plan), &second), "the copy is written");
    require(exd_span_equal(exd_buffer_span(&first), exd_buffer_span(&second)), "they are equal");
    exd_plan_free(plan);
    exd_buffer_clear(&first);
    exd_buffer_clear(&second);
}

/* Frees the error and clears the spec. */
static inline void check_outcome(exd_error *error, exd_spec *spec) {
    if (error) require_printable(error->message);
    if (!error) require_round_trip(spec);
    for (const exd_note *note = spec->notes; note; note = note->next) require_printable(note->text);
    exd_error_free(error);
    exd_spec_clear(spec);
}

#endif
