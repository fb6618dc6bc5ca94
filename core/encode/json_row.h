/* A JSON object as a record: a row as `parse` prints it, or a record as `show` does. */
#ifndef EXD_ENCODE_JSON_ROW_H
#define EXD_ENCODE_JSON_ROW_H

#include "encode/encoder.h"
#include "json/reader.h"

/* A reader for one row, which it overwrites. Faults in it are the row's own. */
static EXD_INLINE exd_json_reader exd_json_row_reader(uint8_t *text, size_t size) {
    exd_json_reader json = exd_json_reader_of(text, size);
    json.code = EXD_MALFORMED_RECORD;
    json.takes_non_finite = true;
    return json;
}

/* Reads the whole text. The record is valid until the encoder's next. */
EXD_MUST_CHECK exd_error *exd_encode_json_row(exd_encoder *encoder, exd_json_reader *json,
                                              exd_span *record);

#endif
