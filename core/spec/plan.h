/* A spec compiled for decoding. */
#ifndef EXD_SPEC_PLAN_H
#define EXD_SPEC_PLAN_H

#include "spec/spec.h"

/* Validates and compiles `spec`, which it takes and leaves empty, even on failure. The plan
 * retains the account of the spec's arena and keeps its memory there. */
EXD_MUST_CHECK exd_error *exd_plan_from_spec(exd_spec *spec, exd_plan **out);

/* exd_plan_compile() on an account, which nothing else may use once the plan is shared. */
EXD_MUST_CHECK exd_error *exd_plan_from_json(exd_span json, exd_account *account, exd_plan **out);

exd_plan *exd_plan_retain(exd_plan *plan);
const exd_spec *exd_plan_spec(const exd_plan *plan);

#endif
