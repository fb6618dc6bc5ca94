/* Finds every record that is at fault, where a validation only counts them. It runs the same check,
 * and keeps nothing of a record once it has reported it. */
#ifndef EXD_VALIDATE_FAULTS_H
#define EXD_VALIDATE_FAULTS_H

#include "data/records.h"
#include "validate/anomalies.h"
#include "wire/kind.h"

/* A record has each code at most once for each key. */
typedef struct exd_record_fault {
    exd_location record;
    exd_anomaly_code code;
    exd_span key; /* `data` is NULL if it concerns none. */
    exd_key_section section;
} exd_record_fault;

typedef struct exd_fault_options {
    const exd_rules *rules; /* If it is NULL, only damage is found. */
    /* Some rules are about a share of all the records, such as a min_fraction of 0.9. A record
     * breaks one only if all of them together do, which these anomalies say. If `anomalies` is
     * NULL, only the rules for a single record apply. */
    const exd_anomaly *anomalies;
    size_t anomaly_count;
    bool is_of_ranking_lists; /* The rules apply to files of those, and not of Examples. */
    bool limits_pixels;       /* The images of each call are held to exd_pixel_allowance(). */
    exd_account *account;

    /* Is called in the order of the records. Its error ends the search. */
    exd_error *(*visit)(void *context, const exd_record_fault *fault);
    void *context;
} exd_fault_options;

typedef struct exd_fault_finder exd_fault_finder;

/* The rules outlive the finder. Free it after a failure too. */
EXD_MUST_CHECK exd_error *exd_fault_finder_new(const exd_fault_options *options,
                                               exd_fault_finder **out);
void exd_fault_finder_free(exd_fault_finder *finder);

/* Visits the faults of records from a file of that kind. If the rules do not apply to that kind,
 * each record is a type_mismatch with no key. */
EXD_MUST_CHECK exd_error *exd_fault_finder_add(exd_fault_finder *finder, const exd_records *records,
                                               exd_record_kind file_kind);

/* Whether the rules are written for ranking lists. */
bool exd_rules_are_for_lists(const exd_rules *rules);

#endif
