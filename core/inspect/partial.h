/* The partial result of an inspection, for some records of one file. Batches are inspected
 * separately, on any threads, and merge in order into the result for their file. Which records are
 * damaged depends on the file's kind, which is known only at its end. So they are profiled and
 * listed for each kind that the file may prove to be. */
#ifndef EXD_INSPECT_PARTIAL_H
#define EXD_INSPECT_PARTIAL_H

#include "data/losses.h"
#include "data/records.h"
#include "inspect/findings.h"
#include "inspect/profile.h"
#include "wire/kind.h"

struct exd_probe;

enum { EXD_MAX_LISTED_DAMAGE = 100 };

/* A batch ends with this many records, or once it passes this many bytes. Sketches depend on where
 * batches end, so files and requests keep to the same rule, and get the same report. */
enum { EXD_INSPECT_BATCH_RECORDS = 1024, EXD_INSPECT_BATCH_BYTES = 2 << 20 };

/* Every Example is damage if its file proves to hold ranking lists, and that is rare. So a record
 * that is only of the wrong kind gets its message when it is listed in a report. */
typedef struct exd_damaged_record {
    const exd_error *fault; /* Or NULL, and then the rest is set. */
    exd_location location;
    exd_record_kind kind, expected;
} exd_damaged_record;

typedef struct exd_damage {
    exd_losses losses;
    EXD_ARRAY(exd_damaged_record) first; /* EXD_MAX_LISTED_DAMAGE of them. */
    exd_findings faults;                 /* It owns those of `first`. */
} exd_damage;

/* Appends the later damage to the list, up to EXD_MAX_LISTED_DAMAGE in all. */
EXD_MUST_CHECK exd_error *exd_damage_list(exd_findings *listed, const exd_damage *later);

typedef struct exd_plan_violations {
    uint64_t count;      /* Of records. */
    exd_findings groups; /* One for each code and key. */
} exd_plan_violations;

/* A zeroed one may be cleared. */
typedef struct exd_partial {
    exd_account *account;
    const char *file;     /* Borrowed from the records' origins; NULL for a request. */
    int64_t first_record; /* The index of the first in its file. */
    uint64_t record_count;
    exd_kind_counts kinds;    /* Of the records whose checksums hold. */
    exd_kind_counts profiled; /* Of those that parse as Examples. */
    const char *guess;        /* The likely format of the first record that is not protobuf. */
    exd_damage if_examples, if_lists, if_other;
    /* Ranking lists go to `lists`, and whatever else parses as an Example to `examples`. An empty
     * record, which is either, goes to both. */
    exd_profile examples, lists;
    exd_plan_violations violations;
    /* These count as damage, unless the plan reads another message. */
    exd_plan_violations malformed;
} exd_partial;

void exd_partial_init(exd_partial *partial, exd_account *account);
/* Fills an empty partial result with the records from position `begin` up to `end`. */
EXD_MUST_CHECK exd_error *exd_partial_fill(exd_partial *partial, exd_profile_options options,
                                           const exd_records *records, size_t begin, size_t end);
/* Notes how the records break the probe's plan. */
EXD_MUST_CHECK exd_error *exd_partial_check(exd_partial *partial, struct exd_probe *probe,
                                            const exd_records *records);
/* Adds the next records of the same file, and copies what it keeps. */
EXD_MUST_CHECK exd_error *exd_partial_merge(exd_partial *partial, const exd_partial *later);
const exd_damage *exd_partial_damage(const exd_partial *partial, exd_record_kind file_kind);
void exd_partial_clear(exd_partial *partial);

#endif
