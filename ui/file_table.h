/* What the page needs to find any record: each file's count, and for an upload, the slices of it
 * that the browser can send again. */
#ifndef EXD_UI_FILE_TABLE_H
#define EXD_UI_FILE_TABLE_H

#include "formats/request/body_stream.h"
#include "inspect/inspect.h"
#include "json/writer.h"

/* A place where a file can be cut. */
typedef struct exd_mark {
    size_t file;
    int64_t record;
    uint64_t offset;
} exd_mark;

typedef EXD_ARRAY(exd_mark) exd_mark_array;

/* Start with {.starts.buffer.account = account, .ends.buffer.account = account}. */
typedef struct exd_marks {
    exd_mark_array starts; /* Reading can resume with the record, which is at the offset. */
    exd_mark_array ends;   /* The bytes before the offset give all the records before this one. */

    size_t file;
    uint64_t marked_bytes; /* Of that file. */
} exd_marks;

/* Takes the next batch of an upload, and marks about every MiB of it. */
EXD_MUST_CHECK exd_error *exd_marks_add(exd_marks *marks, const exd_stream_batch *batch);
void exd_marks_clear(exd_marks *marks);

/* An array of the files of a finished inspection. `marks` may be NULL. */
void exd_json_put_file_table(exd_json_writer *json, const exd_inspection *inspection,
                             const exd_marks *marks);
/* The member "warnings", with those that resolving the files' names gave. */
void exd_json_member_warnings(exd_json_writer *json, const exd_note *warnings);

#endif
