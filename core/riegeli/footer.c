#include "riegeli/footer.h"

#include "wire/field.h"

#define POSTSCRIPT_MAGIC UINT64_C(0x71930e704fdae05e)

/* The numbers of the messages' fields. */
enum { POSTSCRIPT_FOOTER_OFFSET = 1, POSTSCRIPT_MAGIC_NUMBER = 2 };
enum { METADATA_TOTALS = 1 };
enum { TOTALS_VERSION = 1, TOTALS_CHUNKS = 2, TOTALS_RECORDS = 3 };
enum { ENTRY_OFFSET = 1, ENTRY_DECODED_SIZE = 2, ENTRY_RECORDS = 3 };

/* The varint fields of one of those messages, by number. An absent one is 0. */
typedef struct numbers {
    uint64_t of[4];
    bool has[4];
} numbers;

static bool read_numbers(exd_span message, numbers *out) {
    *out = (numbers){0};
    for (exd_field field; message.size > 0;) {
        if (exd_take_field(&message, &field) != EXD_WIRE_OK) return false;
        if (field.type != EXD_WIRE_VARINT || field.number >= EXD_COUNT_OF(out->of)) continue;
        out->of[field.number] = field.value;
        out->has[field.number] = true;
    }
    return true;
}

/* Padding is a chunk, so it fills one more block if its header does not fit in this one. */
uint64_t exd_postscript_offset(const exd_riegeli_chunk *footer) {
    const uint64_t end = footer->offset + footer->size;
    if (end % EXD_RIEGELI_BLOCK_SIZE == 0) return end;
    return exd_size_round_up(end + EXD_RIEGELI_CHUNK_HEADER_SIZE, EXD_RIEGELI_BLOCK_SIZE);
}

/* A postscript is never compressed, so looking for one costs little, however often it is done. */
exd_error *exd_postscript_read(exd_block_decoder *decoder, exd_span bytes, uint64_t offset,
                               exd_decoded_block *scratch, uint64_t *footer_offset) {
    *footer_offset = 0;
    exd_riegeli_chunk chunk;
    if (!exd_riegeli_read_header(bytes, offset, &chunk) || chunk.type != EXD_RIEGELI_SIMPLE ||
        chunk.record_count == 0 || chunk.size > exd_size_min(bytes.size, EXD_MAX_POSTSCRIPT_SIZE) ||
        exd_riegeli_is_compressed(&chunk, bytes)) {
        return NULL;
    }
    exd_error *error = exd_riegeli_decode(decoder, &chunk, bytes, (exd_origin){0}, scratch, NULL);
    numbers fields;
    if (!error && !scratch->damage && read_numbers(exd_decoded_record(scratch, 0), &fields) &&
        fields.of[POSTSCRIPT_MAGIC_NUMBER] == POSTSCRIPT_MAGIC) {
        *footer_offset = fields.of[POSTSCRIPT_FOOTER_OFFSET];
    }
    return error;
}

bool exd_footer_read_totals(const exd_decoded_block *footer, exd_footer_totals *out) {
    if (footer->damage) return false;
    exd_span metadata = exd_decoded_record(footer, 0);
    exd_field field;
    numbers totals;
    if (exd_take_field(&metadata, &field) != EXD_WIRE_OK ||
        !exd_field_is_delimited(&field, METADATA_TOTALS) || !read_numbers(field.bytes, &totals)) {
        return false;
    }
    *out = (exd_footer_totals){.chunk_count = totals.of[TOTALS_CHUNKS],
                               .record_count = totals.of[TOTALS_RECORDS]};
    return totals.of[TOTALS_VERSION] == 1 && totals.has[TOTALS_CHUNKS] &&
           totals.has[TOTALS_RECORDS] && out->chunk_count == exd_array_count(&footer->ends) - 1;
}

bool exd_footer_read_entry(const exd_decoded_block *footer, size_t number, exd_footer_entry *out) {
    numbers entry;
    if (!read_numbers(exd_decoded_record(footer, number + 1), &entry)) return false;
    *out = (exd_footer_entry){.offset = entry.of[ENTRY_OFFSET],
                              .decoded_size = entry.of[ENTRY_DECODED_SIZE],
                              .record_count = entry.of[ENTRY_RECORDS]};
    return true;
}
