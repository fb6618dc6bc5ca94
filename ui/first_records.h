/* The records that a report holds: the first of a run, and in a saved page the first of each
 * problem. */
#ifndef EXD_UI_FIRST_RECORDS_H
#define EXD_UI_FIRST_RECORDS_H

#include "io/read/sequential.h"
#include "ui/problems.h"

/* It points to itself, so must not move. */
typedef struct exd_first_records {
    size_t count;
    exd_rope items;
    exd_json_writer json;
} exd_first_records;

void exd_first_records_init(exd_first_records *first, exd_account *account);
void exd_first_records_clear(exd_first_records *first);

/* Takes the next records, until it has enough of them or of their bytes. */
EXD_MUST_CHECK exd_error *exd_first_records_add(exd_first_records *first,
                                                const exd_records *records);
/* Adds the first record of each problem. A problem is known only once its file has ended, so this
 * reads the file again as far as that record. A pipe cannot give it. */
EXD_MUST_CHECK exd_error *exd_first_records_add_problems(exd_first_records *first,
                                                         exd_file_list files,
                                                         const exd_checks *checks);
/* Writes an array of records as ui/record.h does. One that is very large is brief. */
void exd_json_put_first_records(exd_json_writer *json, const exd_first_records *first);

#endif
