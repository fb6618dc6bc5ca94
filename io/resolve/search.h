/* The state of resolving names, which folders, patterns, shards and TFDS splits share: the files
 * found so far, and the folders that have been visited. */
#ifndef EXD_IO_RESOLVE_SEARCH_H
#define EXD_IO_RESOLVE_SEARCH_H

#include "base/keyset.h"
#include "io/fs/lookups.h"
#include "spec/spec.h"

typedef EXD_ARRAY(exd_file) exd_file_array;

typedef struct exd_search_options {
    const char *split;         /* As io/resolve/slice.h reads it. May be NULL. */
    bool takes_every_split;    /* In place of `split`, and asks for no TFDS folder. */
    bool skips_heads;          /* A folder's files are not opened to see that they are records. */
    bool skips_missing_shards; /* They draw a warning in place of an error. */
} exd_search_options;

/* What a set of shards lacks. Start with {0}. */
typedef struct exd_missing_shards {
    size_t count, total;
    exd_short_text first; /* Its path, quoted. */
} exd_missing_shards;

/* Start with {0}. */
typedef struct exd_note_list {
    const exd_note *first;
    exd_note *last;
} exd_note_list;

EXD_MUST_CHECK exd_error *exd_note_list_add(exd_note_list *list, exd_arena *arena,
                                            const char *text);

/* The files that a folder gave, whose heads have yet to show that they are records. */
typedef struct exd_unchecked_files {
    EXD_ARRAY(const char *) folders; /* For each of the files. */
    exd_file_array files;
} exd_unchecked_files;

/* It is one round of `lookups`. Paths that are passed with it live as long as its arena. */
typedef struct exd_search {
    const exd_io_context *io;
    exd_lookups *lookups;
    exd_search_options options;
    exd_arena *arena;
    exd_file_array *files;
    exd_note_list warnings;
    exd_keyset warning_texts;
    exd_note_list descriptions; /* The path of each dataset_info.json that was followed. */
    exd_unchecked_files unchecked;

    /* For the current name alone. */
    exd_keyset paths;
    exd_keyset folders;
    EXD_ARRAY(const char *) folder_paths; /* By the numbers of `folders`. */
} exd_search;

/* Forgets where the search has been. Call it after each name. */
void exd_search_end_name(exd_search *search);
/* Frees all but the files and the notes. */
void exd_search_end(exd_search *search);

/* The file `name` in a folder whose listing gave that status. Its path is NULL without memory. */
exd_file exd_search_entry(const exd_search *search, const char *folder,
                          const exd_folder_entry *entry);
/* exd_file_at(), with a copy of the path that lives in the search's arena. */
EXD_MUST_CHECK exd_error *exd_search_stat(const exd_search *search, exd_span path, exd_file *out);

/* One name gives a path once, in however many ways it leads there. */
EXD_MUST_CHECK exd_error *exd_search_add(exd_search *search, exd_file file);
/* The same warning is given only once. */
EXD_MUST_CHECK EXD_PRINTF(2, 3) exd_error *exd_search_warn(exd_search *search, const char *format,
                                                           ...);

/* Whether the folder, `depth` below where the search began, is new for this `purpose`, which is any
 * address. One that symbolic links lead to again under another path draws a warning. */
EXD_MUST_CHECK exd_error *exd_search_enter(exd_search *search, const exd_file *folder,
                                           const void *purpose, size_t depth, bool *is_new);

/* Adds a shard, or counts it as missing. */
EXD_MUST_CHECK exd_error *exd_search_add_shard(exd_search *search, const char *path,
                                               int64_t expected_records,
                                               exd_missing_shards *missing);
EXD_MUST_CHECK exd_error *exd_search_warn_of_missing(exd_search *search,
                                                     const exd_missing_shards *missing);
/* An error if `owner` lacks any shard; or a warning, if the search skips missing shards. */
EXD_MUST_CHECK exd_error *exd_search_require_shards(exd_search *search, const char *owner,
                                                    const exd_missing_shards *missing);

/* The error of a path that a listing gave as EXD_NO_FILE. */
exd_error *exd_search_broken_link(const exd_search *search, const char *path);

/* Sorts files by the bytes of their paths. */
void exd_sort_files(exd_file_array *files);

#endif
