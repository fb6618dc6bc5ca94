#include "encode/read_back.h"

#include "decode/decode.h"

/* A batch stays in a core's cache. A large record gains nothing by waiting, and would be copied. */
enum { MOST_RECORDS = 256, MOST_BYTES = 128 * EXD_KIB, MOST_RECORD_BYTES = MOST_BYTES / 8 };

/* Small records may decode to far more, as images do. Such a batch is checked record by record. */
#define MOST_BATCH_OUTPUT_BYTES (64 * EXD_MIB)
#define POOL_BYTES (16 * EXD_MIB)

static exd_error *decode(exd_plan *plan, const exd_records *records, size_t max_output_bytes,
                         exd_account *account) {
    exd_decode_options options = exd_decode_defaults();
    options.build_tensors = false;
    options.max_output_bytes = max_output_bytes;
    exd_batch *batch;
    exd_error *error = exd_decode_records(plan, records, &options, account, &batch);
    exd_batch_free(batch);
    return error;
}

exd_error *exd_read_back(exd_plan *plan, exd_span record, exd_account *account) {
    if (!plan) return NULL;
    static const exd_origin nowhere = {.record = -1, .offset = -1};
    const size_t limit =
        exd_decode_defaults().max_output_bytes + exd_size_mul(record.size, sizeof(int64_t));
    return decode(plan, &(exd_records){.spans = &record, .count = 1, .origins = &nowhere}, limit,
                  account);
}

/* ---- Batches ---- */

/* Without a pool, each batch would fault in fresh pages, which costs more than decoding it. NULL,
 * which is the plain heap, if there is no memory for one. */
static exd_account *account_of(exd_read_back_queue *queue) {
    if (queue->account || !queue->plan) return queue->account;
    exd_budget *budget = exd_budget_new(SIZE_MAX, POOL_BYTES);
    if (budget) queue->account = exd_account_new(budget);
    exd_budget_free(budget);
    return queue->account;
}

static exd_error *check_alone(exd_read_back_queue *queue, exd_span record) {
    return exd_read_back(queue->plan, record, account_of(queue));
}

static bool is_batch_readable(exd_read_back_queue *queue, const exd_span *spans, size_t count) {
    exd_error *error = decode(queue->plan, &(exd_records){.spans = spans, .count = count},
                              MOST_BATCH_OUTPUT_BYTES, account_of(queue));
    const bool is_readable = !error;
    exd_error_free(error);
    return is_readable;
}

/* A batch can only pass. If it fails, each record is decoded alone, for an error of its own. */
exd_error *exd_read_back_flush(exd_read_back_queue *queue) {
    const size_t count = exd_array_count(&queue->records);
    if (count == 0) return NULL;
    exd_span *records = queue->records.items, bytes = exd_buffer_span(&queue->bytes);
    for (size_t i = 0; i < count; i++) records[i] = exd_span_take(&bytes, records[i].size);
    const bool is_readable = count > 1 && is_batch_readable(queue, records, count);
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < count; i++) {
        exd_error *fault = is_readable ? NULL : check_alone(queue, records[i]);
        error = queue->receive(queue->context, queue->rows.items[i], records[i], fault);
    }
    queue->bytes.size = 0;
    exd_array_set_count(&queue->records, 0);
    exd_array_set_count(&queue->rows, 0);
    return error;
}

bool exd_read_back_can_hold(const exd_read_back_queue *queue, size_t size) {
    return queue->plan && size <= MOST_RECORD_BYTES && queue->bytes.size + size <= MOST_BYTES &&
           exd_array_count(&queue->records) < MOST_RECORDS;
}

/* The first reservation gives even empty records an address. */
static exd_error *hold(exd_read_back_queue *queue, uint64_t row, exd_span record) {
    const bool is_held = exd_buffer_reserve(&queue->bytes, record.size + 1) &&
                         exd_array_reserve(&queue->rows, 1) &&
                         exd_array_push(&queue->records, (exd_span){.size = record.size}) &&
                         exd_array_push(&queue->rows, row) &&
                         exd_buffer_append(&queue->bytes, record.data, record.size);
    return is_held ? NULL : exd_error_out_of_memory();
}

exd_error *exd_read_back_add(exd_read_back_queue *queue, uint64_t row, exd_span record,
                             exd_error *fault) {
    if (fault || !exd_read_back_can_hold(queue, record.size)) {
        exd_error *error = exd_read_back_flush(queue);
        if (error) return exd_error_first(error, fault);
    }
    if (!fault && exd_read_back_can_hold(queue, record.size)) return hold(queue, row, record);
    if (!fault) fault = check_alone(queue, record);
    return queue->receive(queue->context, row, record, fault);
}

void exd_read_back_clear(exd_read_back_queue *queue) {
    exd_buffer_clear(&queue->bytes);
    exd_array_clear(&queue->records);
    exd_array_clear(&queue->rows);
    exd_account_free(queue->account);
    queue->account = NULL;
}
