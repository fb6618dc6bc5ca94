/* The index files that lie beside record files: their names, and reading them. */
#ifndef EXD_IO_FORMAT_INDEX_FILE_H
#define EXD_IO_FORMAT_INDEX_FILE_H

#include "base/arena.h"
#include "container/index.h"
#include "io/fs/lookups.h"

typedef enum exd_index_kind {
    EXD_OFFSET_INDEX = 1, /* Where each record of a plain file lies. */
    EXD_COUNT_INDEX = 2,  /* What counting a compressed file finds: see io/read/count_index.h. */
    EXD_ANY_INDEX = EXD_OFFSET_INDEX | EXD_COUNT_INDEX,
} exd_index_kind;

/* The paths at which a file's index may be. The first is preferred, and is the one written. */
typedef struct exd_index_paths {
    const char *items[4];
    size_t count;
} exd_index_paths;

/* The paths live in the arena. False if it refuses. */
EXD_MUST_CHECK bool exd_index_paths_of(const char *file, exd_index_kind kind, exd_arena *arena,
                                       exd_index_paths *out);
/* Whether a name has the extension of an index file. */
bool exd_is_index_name(const char *name);
/* The kind of an index file that was found for `file`. */
exd_index_kind exd_index_kind_of(const char *index, const char *file);

/* Fills `out` with the index file of each file. Its path lives in the arena, and is NULL if the
 * file has none. */
EXD_MUST_CHECK exd_error *exd_index_files_find(exd_lookups *lookups, const exd_file *files,
                                               size_t count, exd_index_kind kind, exd_arena *arena,
                                               exd_file *out);
/* Fills an empty index from an offset index. It then covers `file` exactly. Its sizes have not been
 * verified. */
EXD_MUST_CHECK exd_error *exd_index_file_load(const exd_file *index_file, const exd_file *file,
                                              exd_cancel cancel, exd_block_index *index);
/* An error if `found`, which comes from the records themselves, has one that `loaded` lacks. */
EXD_MUST_CHECK exd_error *exd_index_file_compare(const exd_file *index_file, const exd_file *file,
                                                 const exd_block_index *loaded,
                                                 const exd_block_index *found);

/* Takes the cause. If that is EXD_CORRUPT_FILE, the result says that the index does not fit. */
EXD_MUST_CHECK exd_error *exd_index_misfit_error(exd_error *cause, const exd_file *index_file,
                                                 const exd_file *file);

#endif
