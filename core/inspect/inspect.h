/* One pass over files of unknown content: what they hold, where they are damaged, and how they
 * break a spec. */
#ifndef EXD_INSPECT_INSPECT_H
#define EXD_INSPECT_INSPECT_H

#include "base/array.h"
#include "container/container.h"
#include "decode/options.h"
#include "inspect/partial.h"
#include "job/warnings.h"
#include "spec/plan.h"

/* A file that does not hold Examples; or ranking lists, if that is what all the files hold. */
typedef struct exd_other_file {
    const char *name; /* NULL for a request. */
    exd_record_kind kind;
    uint64_t record_count; /* Undamaged ones. */
    const char *guess;     /* A guess at what its bytes are, or "". */
} exd_other_file;

/* Each is "mixed" if the files differ, and NULL if there are none. */
typedef struct exd_format_names {
    const char *container, *compression;
} exd_format_names;

typedef struct exd_inspected_file {
    const char *name; /* NULL for a request, and for a file with no records. */
    exd_record_kind kind;
    int64_t first_record;
    uint64_t record_count; /* Damaged ones too. */
} exd_inspected_file;

enum { EXD_MAX_SPARE_PROBES = 32 };

typedef struct exd_inspection {
    exd_account *account;
    exd_plan *plan;              /* To check the records against, or NULL. Borrowed. */
    exd_decode_options decode;   /* Its limits apply to the records under that plan. */
    exd_profile_options options; /* Set them before the first record. */
    exd_format_names format;

    /* Of the files that have ended. */
    uint64_t record_count; /* Undamaged ones, of any kind. */
    exd_profile profile; /* Of the files of Examples; once finished, of ranking lists if all are. */
    EXD_ARRAY(exd_inspected_file) files;
    EXD_ARRAY(exd_other_file) other_files;
    exd_losses damaged;        /* Records that cannot be read, or are not what their file holds. */
    exd_findings damage;       /* The first EXD_MAX_LISTED_DAMAGE of them. */
    uint64_t violating_count;  /* Records that the plan refuses. */
    exd_findings violations;   /* One for each code and key. */
    bool has_file_unlike_plan; /* Some file holds another message than the plan reads. */
    exd_warnings warnings;     /* Set by exd_inspection_finish(). */

    exd_profile lists; /* Of the files of ranking lists. */
    bool has_examples; /* Whether a file has records that can only be those. */
    /* Records that count as their file's kind, but resemble another. */
    exd_kind_counts ambiguous_kinds;
    exd_format_names earlier_format; /* Of the files that have ended. */
    exd_partial partial;             /* Of the file being read. */
    bool is_in_file;                 /* A file has begun, and not ended. */
    /* A probe costs a step for each key of the plan to make, so each thread leaves its own here. */
    _Atomic(struct exd_probe *) spare_probes[EXD_MAX_SPARE_PROBES];
} exd_inspection;

void exd_inspection_init(exd_inspection *inspection, exd_plan *plan, exd_account *account);

/* Adds the next records of one file, whose name must outlive the inspection. Bad data is noted,
 * and is not a failure. `format` is what is known of the file's so far, or NULL. */
EXD_MUST_CHECK exd_error *exd_inspection_add(exd_inspection *inspection, const exd_records *records,
                                             const exd_file_format *format);
/* exd_inspection_add() in two steps, for one batch. The first fills an empty partial result. Any
 * number of threads may call it at once, and during the second. */
EXD_MUST_CHECK exd_error *exd_inspect_batch(exd_inspection *inspection, const exd_records *batch,
                                            exd_partial *out);
EXD_MUST_CHECK exd_error *exd_inspection_merge(exd_inspection *inspection, const exd_partial *batch,
                                               const exd_file_format *format);
/* Decides the kind of the records that were added since the last call. */
EXD_MUST_CHECK exd_error *exd_inspection_end_file(exd_inspection *inspection);
/* Ends the last file, and finishes the profile. */
EXD_MUST_CHECK exd_error *exd_inspection_finish(exd_inspection *inspection);
void exd_inspection_clear(exd_inspection *inspection);

/* The file that gives the run its kind, or NULL if all are in the profile: the first that holds
 * neither Examples nor ranking lists, or else the first of ranking lists. */
const exd_other_file *exd_inspection_deciding_file(const exd_inspection *inspection);
/* Such as "SequenceExample" or "Event". */
const char *exd_inspection_record_type(const exd_inspection *inspection);
/* The verdict: a record is damaged or breaks the spec, the spec could not be checked, or a file
 * holds neither Examples nor ranking lists. */
bool exd_inspection_has_bad_data(const exd_inspection *inspection);

#endif
