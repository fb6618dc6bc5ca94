/* All that a report finds wrong, in one form. */
#ifndef EXD_UI_PROBLEMS_H
#define EXD_UI_PROBLEMS_H

#include "json/writer.h"
#include "validate/validation.h"

/* What has been checked. All of it is finished, and the last two may be NULL. */
typedef struct exd_checks {
    const exd_inspection *inspection;
    const exd_inspection *baseline;
    const exd_validation *validation;
} exd_checks;

/* In the order in which the page lists them. */
typedef enum exd_problem_group {
    EXD_PROBLEMS_OF_FILES,
    EXD_PROBLEMS_OF_DAMAGE,
    EXD_PROBLEMS_OF_IMAGES,
    EXD_PROBLEMS_UNDER_SCHEMA,
    EXD_PROBLEMS_UNDER_SPEC,
    EXD_PROBLEMS_OF_BASELINE,
    EXD_PROBLEMS_OF_TYPES,
    EXD_PROBLEMS_WARNED_OF,
    EXD_PROBLEMS_UNCHECKED,
} exd_problem_group;

typedef struct exd_problem {
    exd_problem_group group;
    const char *code;
    const char *message;
    exd_span key; /* `data` is NULL if it concerns none. */
    bool has_section, has_first;
    exd_key_section section;
    uint64_t count; /* Of the records at fault, or 0. */
    exd_value_location first;
    const char *search; /* The code under which the page looks for those records, or NULL. */
} exd_problem;

/* It borrows from the checks. */
typedef struct exd_problems {
    EXD_ARRAY(exd_problem) list; /* Group by group. */
    bool is_refused;
    exd_arena arena;
} exd_problems;

/* Clear the problems after a failure too. */
EXD_MUST_CHECK exd_error *exd_problems_init(exd_problems *problems, const exd_checks *checks);
void exd_problems_clear(exd_problems *problems);

/* Writes an array of the ProblemGroups of page/report.js. Failures are the rope's. */
void exd_json_put_problems(exd_json_writer *json, const exd_checks *checks);

#endif
