/* A record as the page shows it: the keys and values that a spec would read from it. */
#ifndef EXD_UI_RECORD_H
#define EXD_UI_RECORD_H

#include "data/records.h"
#include "json/writer.h"

typedef enum exd_record_detail {
    EXD_RECORD_WHOLE,
    EXD_RECORD_BRIEF, /* The start of each key's values, for a row of a table. */
} exd_record_detail;

/* Writes the StoredRecord of page/report.js. Failures are the rope's. */
void exd_json_put_record(exd_json_writer *json, const exd_records *records, size_t position,
                         exd_record_detail detail);

/* Writes the start of a string of `size` bytes, as text or in base64. */
void exd_json_put_string_start(exd_json_writer *json, exd_span start, size_t size);

#endif
