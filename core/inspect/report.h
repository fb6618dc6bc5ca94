/* An inspection as JSON, for `exampled inspect --json` and POST /v1/inspect. */
#ifndef EXD_INSPECT_REPORT_H
#define EXD_INSPECT_REPORT_H

#include "base/rope.h"
#include "formats/request/collect.h"
#include "inspect/inspect.h"

/* Writes the report, with the proposed spec in it, and finishes the rope. The inspection is
 * finished. */
EXD_MUST_CHECK exd_error *exd_inspection_write_json(const exd_inspection *inspection,
                                                    exd_rope *out);

/* Inspects a request's records on its account, against `plan` unless that is NULL, and writes
 * the report. Damage and violations are in the report, and are not failures. Of the options, it
 * heeds `has_stats` and `images`. */
EXD_MUST_CHECK exd_error *exd_inspect_input(const exd_input *input, exd_plan *plan,
                                            exd_profile_options options, exd_rope *out);

#endif
