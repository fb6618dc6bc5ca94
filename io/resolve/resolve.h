/* The record files that names stand for: a file, a folder, a pattern, NAME@N or a TFDS split. */
#ifndef EXD_IO_RESOLVE_RESOLVE_H
#define EXD_IO_RESOLVE_RESOLVE_H

#include "io/resolve/search.h"
#include "io/resolve/slice.h"

/* Start with {0}, and clear it even after a failure. */
typedef struct exd_file_set {
    const exd_io_context *io;
    size_t count;
    const exd_file *files; /* In the order of the names. */
    const exd_note *warnings;
    const exd_note *descriptions; /* The path of each dataset_info.json that named files. */

    /* What the split selects of the files; none if that is all their records, in order. */
    EXD_ARRAY(exd_slice) slices;
    /* After exd_apply_slices(), the records to read of each file; NULL to read them all. */
    const exd_record_range *ranges;

    exd_lookups lookups; /* What remote stores have told of the names' folders. */
    exd_file_array storage;
    exd_arena arena;
} exd_file_set;

/* `io` outlives the set. One name gives each file once. A file that several names give is there for
 * each of them. The slices of a split are only noted, since applying them needs counts. */
EXD_MUST_CHECK exd_error *exd_resolve(exd_file_set *set, const exd_io_context *io,
                                      const char *const *names, size_t count,
                                      exd_search_options options);
void exd_file_set_clear(exd_file_set *set);

/* Whether a name that does not exist may yet stand for files: it is a pattern, or NAME@N. */
bool exd_name_expands(const char *name);

#endif
