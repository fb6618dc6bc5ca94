/* The files behind `exampled ui`. One thread scans them for the report, and meanwhile any thread
 * may ask for any of their records. */
#ifndef EXD_UI_VIEWER_H
#define EXD_UI_VIEWER_H

#include "io/fs/context.h"
#include "ui/query.h"
#include "ui/report.h"

typedef struct exd_viewer exd_viewer;

/* Opens the files, the baseline and the schema that the source names. All that the arguments point
 * to outlives the viewer. Free it after a failure too. */
EXD_MUST_CHECK exd_error *exd_viewer_open(const exd_io_context *io, const exd_page_source *source,
                                          exd_viewer **out);
/* Starts the scan. */
EXD_MUST_CHECK exd_error *exd_viewer_start(exd_viewer *viewer);
/* Cancels the scan, and waits for it. It accepts NULL. */
void exd_viewer_free(exd_viewer *viewer);

/* NULL if there is no schema. */
const exd_rules *exd_viewer_rules(const exd_viewer *viewer);
/* What resolving the names of the files, and of the baseline, warned of. */
const exd_note *exd_viewer_warnings(const exd_viewer *viewer, bool of_baseline);

/* Writes the members "state", "source", "progress", "files" and "warnings". */
void exd_viewer_write_status(exd_viewer *viewer, exd_json_writer *json);

/* After a failure, the next two may set `*blamed` to what is at fault: "files", "baseline", or
 * "changed" if a file is no longer as it was. */

/* Gives the report, which lives as long as the viewer, once the scan is done. */
EXD_MUST_CHECK exd_error *exd_viewer_report(exd_viewer *viewer, const exd_rope **out,
                                            const char **blamed);
/* Feeds the query its range of the file with that number. */
EXD_MUST_CHECK exd_error *exd_viewer_read(exd_viewer *viewer, size_t file, exd_query *query,
                                          exd_cancel cancel, const char **blamed);

#endif
