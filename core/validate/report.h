/* A validation as JSON, for `exampled validate --json` and POST /v1/validate. */
#ifndef EXD_VALIDATE_REPORT_H
#define EXD_VALIDATE_REPORT_H

#include "json/writer.h"
#include "validate/faults.h"
#include "validate/validation.h"

/* Such as "l_infinity". */
const char *exd_measure_name(exd_measure measure);

/* As an object, without the members that do not apply. */
void exd_json_put_value_location(exd_json_writer *json, exd_value_location location);
void exd_json_put_record_fault(exd_json_writer *json, const exd_record_fault *fault);
/* As an array. */
void exd_json_put_drift(exd_json_writer *json, const exd_drift *drift);

/* Writes the report, and finishes the rope. The validation is concluded. */
EXD_MUST_CHECK exd_error *exd_validation_write_json(const exd_validation *validation,
                                                    exd_rope *out);

#endif
