/* A record under construction. Features are added in any order, and come out sorted by key, so that
 * equal records have equal bytes. This module knows the wire format, and nothing of specs. */
#ifndef EXD_ENCODE_MESSAGE_H
#define EXD_ENCODE_MESSAGE_H

#include "base/array.h"
#include "base/key_sort.h"
#include "wire/stored_type.h"

/* What one Feature holds. */
typedef struct exd_list {
    exd_stored_type type;
    size_t count;
    const void *data; /* int64_t or float, which need not be aligned; or exd_span. */
} exd_list;

/* The maps of a record are numbered. An Example's is the first, and so is a context. */
enum { EXD_FEATURES_PART, EXD_FEATURE_LISTS_PART, EXD_FIRST_EXAMPLE_PART };

typedef EXD_ARRAY(struct exd_message_entry) exd_message_entries;

typedef struct exd_message {
    /* Which maps to write even if they are empty, which protobuf tells from absent. */
    bool has_features, has_feature_lists;
    bool is_ranking_list; /* An ExampleListWithContext. */
    size_t example_count;

    exd_buffer bytes;            /* The entries of the maps, each whole, with gaps between them. */
    exd_message_entries entries; /* Where each lies. */
    size_t steps_start;          /* In `bytes`, of the feature list that is open. */
    exd_message_entries kept_entries;
    size_t kept_size;
    /* For putting the entries in order. */
    EXD_ARRAY(exd_sort_item) sort_items;
    exd_message_entries sorted_entries;
} exd_message;

void exd_message_init(exd_message *message, exd_account *account);
void exd_message_clear(exd_message *message);

/* Starts a record that has only the kept entries. */
EXD_MUST_CHECK exd_error *exd_message_begin(exd_message *message);
/* Makes every later record start with the entries that this one has. */
EXD_MUST_CHECK exd_error *exd_message_keep(exd_message *message);

/* Key and values are copied. */
EXD_MUST_CHECK exd_error *exd_message_add(exd_message *message, size_t part, exd_span key,
                                          const exd_list *list);

/* A feature list is opened, given its steps and closed, with nothing else added meanwhile. */
EXD_MUST_CHECK exd_error *exd_message_open_steps(exd_message *message, exd_span key);
EXD_MUST_CHECK exd_error *exd_message_add_step(exd_message *message, exd_list list);
EXD_MUST_CHECK exd_error *exd_message_close_steps(exd_message *message, exd_span key);

/* Appends the record to `out`. A key that was added twice must have equal values. */
EXD_MUST_CHECK exd_error *exd_message_finish(exd_message *message, exd_buffer *out);

#endif
