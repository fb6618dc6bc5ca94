/* Loads specs from JSON specs, models, graphs, schemas and records, and rules from schemas. */
#ifndef EXD_IO_SPEC_LOAD_H
#define EXD_IO_SPEC_LOAD_H

#include "import/import.h"
#include "io/spec/scan.h"
#include "io/spec/tfds_features.h"
#include "validate/rules.h"

/* Reads a valid spec into an empty one. `path` may be the folder of a SavedModel or a TFDS dataset,
 * or any name of record files. Errors name the file. Show the spec's notes, and clear it after a
 * failure too. */
EXD_MUST_CHECK exd_error *exd_spec_load(const exd_io_context *io, const char *path,
                                        exd_import_options options, exd_spec *spec);

/* The spec of `files`, which are the set's. The shards of a TFDS dataset get that of its
 * features.json, unless nothing is to be decoded, and are read only for what it does not say. Any
 * other spec comes from exd_infer_from_files(). */
EXD_MUST_CHECK exd_error *exd_spec_infer(const exd_file_set *set, exd_file_list files,
                                         exd_scan_options options, exd_spec *spec,
                                         exd_unread *unread);

/* Whether loading would infer the spec of a path from records, and not import it. */
bool exd_spec_path_is_records(const exd_io_context *io, const char *path);
/* Adds to the error of resolving such a path that, if it is a folder, it holds no model either. */
exd_error *exd_spec_explain_folder(const exd_io_context *io, const char *path, exd_error *error);

/* Fills an empty set with the local files that exd_spec_load() would read, or with as many as
 * can be found. */
void exd_spec_list_sources(const char *path, exd_file_set *set);

/* exd_rules_read() of a TFMD schema's file, which the errors name. */
EXD_MUST_CHECK exd_error *exd_rules_load(exd_rules *rules, const exd_io_context *io,
                                         const char *path, exd_span environment);

#endif
