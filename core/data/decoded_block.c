#include "data/decoded_block.h"

void exd_decoded_block_clear(exd_decoded_block *block) {
    exd_error_free(block->damage);
    exd_array_clear(&block->ends);
    exd_buffer_clear(&block->storage);
    *block = exd_decoded_block_of(block->storage.account);
}

bool exd_decoded_block_own(exd_decoded_block *block) {
    if (block->damage || !exd_decoded_block_borrows(block)) return true;
    if (!exd_buffer_set_capacity(&block->storage, block->bytes.size + 1) ||
        !exd_buffer_append(&block->storage, block->bytes.data, block->bytes.size)) {
        return false;
    }
    block->bytes = exd_buffer_span(&block->storage);
    return true;
}

exd_error *exd_decoded_block_blame(const exd_decoded_block *block, exd_origin origin) {
    if (block->damage->is_static) return block->damage;
    exd_location location = exd_origin_location(origin);
    location.size = block->damage->location.size;
    return exd_error_at(location, block->damage->code, "%s", block->damage->message);
}

void exd_block_decoder_clear(exd_block_decoder *decoder) {
    exd_block_inflater_clear(&decoder->inflater);
    exd_buffer_clear(&decoder->compressed);
}
