/* The record files below a folder. */
#ifndef EXD_IO_RESOLVE_FOLDER_H
#define EXD_IO_RESOLVE_FOLDER_H

#include "io/resolve/search.h"

/* Whether an entry of the listing is hidden, such as _SUCCESS; is an unfinished write, such as
 * Beam's temporary folder; or is part of a SavedModel. `pattern` is what matched its name, or "*".
 * A pattern such as "_*" or "beam-temp-*" asks for such entries, which are then not ignored. */
bool exd_is_ignored(const exd_listing *listing, const exd_folder_entry *entry, const char *pattern);

/* Whether it is a file that describes records, such as an index, going by its name. */
bool exd_is_side_file(const exd_folder_entry *entry);

/* Adds them in the order of their paths; or, if the folder is or holds a TFDS dataset, its shards.
 * Finding none is no failure, but finding only a part of a set of shards is. */
EXD_MUST_CHECK exd_error *exd_search_folder(exd_search *search, const exd_file *folder);
/* An error if a folder of the search has given a file of another format. */
EXD_MUST_CHECK exd_error *exd_check_folder_heads(exd_search *search);

#endif
