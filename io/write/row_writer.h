/* Rows through the encoder into record files. A bad row is named by its index, and writing may go
 * on after it. */
#ifndef EXD_IO_WRITE_ROW_WRITER_H
#define EXD_IO_WRITE_ROW_WRITER_H

#include "encode/encoder.h"
#include "encode/read_back.h"
#include "formats/response/arrow_abi.h"
#include "io/sys/cancel.h"
#include "io/write/record_writer.h"

/* Start with {0}, and clear it even after a failure. It must not move once it is open. Finish its
 * `output` to keep the files. */
typedef struct exd_row_writer {
    exd_encoder encoder;
    exd_read_back_queue queue;
    exd_record_writer output;
    int64_t row_count; /* Bad ones included. */
} exd_row_writer;

/* `plan` may be NULL. With one, the columns that say where a row is from are dropped. */
EXD_MUST_CHECK exd_error *exd_row_writer_open(exd_row_writer *writer, const char *name,
                                              exd_plan *plan);
void exd_row_writer_clear(exd_row_writer *writer);

/* Takes what the encoder made of the next row: a record, unless there is a fault. With a spec, the
 * row may wait to be read back, so an error may be that of an earlier row. The rows after that one
 * are then dropped, and not counted. */
EXD_MUST_CHECK exd_error *exd_row_writer_add(exd_row_writer *writer, exd_span record,
                                             exd_error *fault);
/* Writes the rows that wait. It must follow the last row, unless that gave an error. */
EXD_MUST_CHECK exd_error *exd_row_writer_flush(exd_row_writer *writer);
/* Whether adding a record of that size would touch no file, so that it cannot block. */
bool exd_row_writer_can_buffer(const exd_row_writer *writer, size_t size);
/* All the rows of a stream, up to the first that is bad. `cancel` is polled meanwhile. */
EXD_MUST_CHECK exd_error *exd_row_writer_add_stream(exd_row_writer *writer,
                                                    struct ArrowArrayStream *stream,
                                                    exd_cancel cancel);

#endif
