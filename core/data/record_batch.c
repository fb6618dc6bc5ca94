#include "data/record_batch.h"

void exd_record_batch_init(exd_record_batch *batch, exd_account *account) {
    exd_record_list_init(&batch->list, account);
    batch->storage = (exd_buffer){.account = account};
    batch->decoded = (exd_arena){.account = account};
}

void exd_record_batch_reset(exd_record_batch *batch) {
    exd_record_list_clear(&batch->list);
    exd_arena_clear(&batch->decoded);
    batch->storage.size = 0;
}

void exd_record_batch_clear(exd_record_batch *batch) {
    exd_record_list_clear(&batch->list);
    exd_arena_clear(&batch->decoded);
    exd_buffer_clear(&batch->storage);
}

void exd_record_batch_finish(exd_record_batch *batch) {
    exd_span *spans = batch->list.spans.items;
    exd_span rest = exd_buffer_span(&batch->storage);
    for (size_t i = 0; i < exd_record_list_count(&batch->list); i++)
        spans[i] = spans[i].size > 0 ? exd_span_take(&rest, spans[i].size) : (exd_span){0};
}
