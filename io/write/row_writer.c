#include "io/write/row_writer.h"

#include "encode/arrow_rows.h"
#include "encode/error_context.h"
#include "tfrecord/frame.h"

#define BYTES_PER_POLL EXD_MIB

static exd_error *receive_row(void *context, uint64_t row, exd_span record, exd_error *fault) {
    exd_row_writer *writer = context;
    exd_error *error = fault ? exd_error_in_row(fault, (int64_t)row, (exd_span){0})
                             : exd_record_writer_add(&writer->output, record);
    if (error) writer->row_count = (int64_t)row + 1;
    return error;
}

exd_error *exd_row_writer_open(exd_row_writer *writer, const char *name, exd_plan *plan) {
    exd_error *error = exd_encoder_init(&writer->encoder, plan, EXD_NAMED_BY_OUTPUT, NULL);
    writer->queue = (exd_read_back_queue){
        .plan = writer->encoder.plan, .receive = receive_row, .context = writer};
    if (!error && plan) error = exd_columns_drop_origins(&writer->encoder.columns);
    return error ? error : exd_record_writer_open(&writer->output, name, NULL);
}

void exd_row_writer_clear(exd_row_writer *writer) {
    exd_read_back_clear(&writer->queue);
    exd_encoder_clear(&writer->encoder);
    exd_record_writer_clear(&writer->output);
}

exd_error *exd_row_writer_add(exd_row_writer *writer, exd_span record, exd_error *fault) {
    return exd_read_back_add(&writer->queue, (uint64_t)writer->row_count++, record, fault);
}

exd_error *exd_row_writer_flush(exd_row_writer *writer) {
    return exd_read_back_flush(&writer->queue);
}

bool exd_row_writer_can_buffer(const exd_row_writer *writer, size_t size) {
    return writer->queue.plan ? exd_read_back_can_hold(&writer->queue, size)
                              : exd_record_writer_can_buffer(&writer->output, size);
}

/* ---- Arrow ---- */

static exd_error *check_stream(struct ArrowArrayStream *stream, int status) {
    if (status == 0) return NULL;
    const char *cause = stream->get_last_error(stream);
    return exd_error_new(EXD_INTERNAL, "the Arrow stream failed: %s",
                         cause ? cause : strerror(status));
}

static exd_error *add_batch(exd_row_writer *writer, const exd_arrow_rows *rows,
                            const struct ArrowArray *batch, exd_cancel cancel) {
    exd_error *error = exd_cancel_poll(cancel);
    for (size_t row = 0, unpolled = 0; !error && row < (size_t)batch->length; row++) {
        exd_span record = {0};
        exd_error *fault = exd_encode_arrow_row(rows, batch, row, &record);
        error = exd_row_writer_add(writer, record, fault);
        unpolled += record.size + EXD_FRAME_OVERHEAD;
        if (error || unpolled < BYTES_PER_POLL) continue;
        unpolled = 0;
        error = exd_cancel_poll(cancel);
    }
    return exd_error_first(exd_row_writer_flush(writer), error);
}

exd_error *exd_row_writer_add_stream(exd_row_writer *writer, struct ArrowArrayStream *stream,
                                     exd_cancel cancel) {
    if (!stream->release)
        return exd_error_new(EXD_INVALID_REQUEST, "the Arrow stream has been read already");
    struct ArrowSchema schema;
    exd_error *error = check_stream(stream, stream->get_schema(stream, &schema));
    if (error) return error;
    exd_arrow_rows rows;
    error = exd_arrow_rows_init(&rows, &writer->encoder, &schema);
    schema.release(&schema);
    while (!error) {
        struct ArrowArray batch = {0};
        error = check_stream(stream, stream->get_next(stream, &batch));
        if (error || !batch.release) break;
        error = add_batch(writer, &rows, &batch, cancel);
        batch.release(&batch);
    }
    exd_arrow_rows_clear(&rows);
    return error;
}
