/* Which of the files that were dropped on the page make a dataset. The page lists them, and the
 * command line's resolver runs on that listing as a file system, so it touches no disk. */
#ifndef EXD_UI_DROPPED_FILES_H
#define EXD_UI_DROPPED_FILES_H

#include "json/writer.h"

/* `listing` is {"split": NAME, "entries": [{"path", "size", "text"}, ...]}, where only
 * dataset_info.json needs its text. Writes the members "files" (positions among the entries),
 * "splits", "split" and "warnings", and sets `*bytes` to the size of those files. */
EXD_MUST_CHECK exd_error *exd_resolve_dropped_files(exd_span listing, exd_account *account,
                                                    exd_json_writer *json, size_t *bytes);

#endif
