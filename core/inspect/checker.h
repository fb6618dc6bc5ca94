/* A check that runs inside a profile, and so shares its one pass over the records.
 *
 * Every profile has a state that the checker creates. Each batch is profiled separately, on any
 * thread. Batches then merge into their file, and files into the run, in order and on one thread.
 * The state of a file that proves to hold another message is freed, and never merged. */
#ifndef EXD_INSPECT_CHECKER_H
#define EXD_INSPECT_CHECKER_H

#include "base/budget.h"
#include "image/image.h"
#include "wire/walk.h"

/* What one key holds in a record, or in one example of it. */
typedef struct exd_checked_key {
    exd_span key;  /* It lasts as long as the checker's state does. */
    size_t number; /* The same for this section and key throughout a batch. They count from 0. */
    exd_key_section section;
    size_t example;  /* Its index, in that section. */
    exd_value value; /* A FeatureList in that section, and otherwise a Feature. */
} exd_checked_key;

/* The record is valid protobuf. Of the entries with one key in a section or example, only the last
 * is listed. Examples come in order, though the context may stand among them. */
typedef struct exd_checked_record {
    exd_location location;
    bool is_ranking_list; /* The same for all the records of one state. */
    size_t example_count;
    const exd_checked_key *keys;
    size_t key_count;
    exd_image_context *images; /* What the images that the check reads are charged to. */
} exd_checked_record;

typedef struct exd_checker {
    const void *rules; /* Shared by all threads. */
    /* Returns an empty state, or NULL if memory is refused. */
    void *(*new_state)(const void *rules, exd_account *account);
    exd_error *(*check)(void *state, const exd_checked_record *record);
    /* Adds the state of later records. It is on another account, and is freed next. */
    exd_error *(*merge)(void *state, const void *later);
    void (*free_state)(void *state);
} exd_checker;

#endif
