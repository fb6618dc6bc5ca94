/* Lets code that looks up one path at a time have many requests under way.
 *
 * The code runs in rounds. Where a lookup would be a request, it is only noted, and is answered as
 * if nothing were there. After the round, all that was noted is asked in parallel, and the code
 * runs again with those answers. The first round that notes nothing has the true result. So a tree
 * of folders takes a round for each level, however wide it is. Local paths are looked up at once,
 * and take one round. */
#ifndef EXD_IO_FS_LOOKUPS_H
#define EXD_IO_FS_LOOKUPS_H

#include "base/keyset.h"
#include "io/fs/listing.h"

typedef EXD_ARRAY(struct exd_lookup *) exd_lookup_array;

typedef struct exd_lookup_table {
    exd_keyset paths;
    exd_lookup_array lookups; /* By the numbers of `paths`. */
} exd_lookup_table;

/* Start with {.io = io}. Answers are kept until it is cleared. For one thread at a time. */
typedef struct exd_lookups {
    const exd_io_context *io;
    size_t miss_count; /* The answers that this round has had to make up. */

    exd_lookup_table statuses, listings;
    exd_lookup_array noted;
    exd_arena arena;
} exd_lookups;

/* Calls `round` until one has no miss, and returns that one's error. Each must start afresh. */
EXD_MUST_CHECK exd_error *exd_lookups_run(exd_lookups *lookups, exd_error *(*round)(void *context),
                                          void *context);

/* exd_file_at() and exd_listing_read(), for use in a round. The listing may borrow from `lookups`.
 */
EXD_MUST_CHECK exd_error *exd_lookups_file(exd_lookups *lookups, const char *path, exd_file *out);
EXD_MUST_CHECK exd_error *exd_lookups_listing(exd_lookups *lookups, const char *folder,
                                              exd_listing *out);

void exd_lookups_clear(exd_lookups *lookups);

#endif
