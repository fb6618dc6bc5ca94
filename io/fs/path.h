/* Paths as users give them, and as messages show them. */
#ifndef EXD_IO_FS_PATH_H
#define EXD_IO_FS_PATH_H

#include <limits.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"

/* "-" is standard input or output. */
static inline bool exd_path_is_standard(const char *path) {
    return strcmp(path, "-") == 0;
}

/* Whether it starts with SCHEME://, after any layers of a chained URL, such as "simplecache::". */
bool exd_path_is_url(const char *path);
/* Whether that scheme is HTTP or HTTPS. */
bool exd_path_is_web(const char *path);
/* What follows a URL's SCHEME://AUTHORITY, or all of a local path. */
const char *exd_path_after_authority(const char *path);
/* From the "?" of an HTTP or HTTPS URL, or from the "::" before the archive that holds a file. In
 * any other path, its end. */
const char *exd_path_query(const char *path);
/* What follows the last slash before any query. */
const char *exd_path_last_part(const char *path);
/* What goes between a folder, which may be "", and a name in it. */
const char *exd_path_separator(const char *folder);
/* The path of `name` in the folder that holds `path`. With the name "", it is that folder. */
void exd_path_beside(const char *path, const char *name, char out[PATH_MAX]);
/* NULL if the arena refuses. */
const char *exd_path_join(exd_arena *arena, const char *folder, const char *name);

/* stat() for a file to be read. False, with errno set, if it fails. */
bool exd_path_stat(const char *path, struct stat *status);

/* Whether it can be read only once: standard input, a pipe or a device. */
bool exd_path_is_stream(const char *path);

/* Quoted, or "standard input". */
exd_short_text exd_path_text(const char *path);

/* "cannot VERB PATH: " and the text of errno. */
exd_error *exd_path_error(const char *verb, const char *path);

/* Moves the error's file into its message, with any offset, for a reader who sees nothing else.
 * An error with no file, and NULL, stay as they are. */
exd_error *exd_error_in_file(exd_error *error);

#endif
