/* The keys of a report, each with its row of the table, its figures and its plots. */
#ifndef EXD_UI_KEYS_H
#define EXD_UI_KEYS_H

#include "inspect/profile.h"
#include "json/writer.h"

/* Writes an array of the Keys of page/report.js: the data's, and then any that only the baseline
 * has. `baseline` may be NULL. Failures are the rope's. */
void exd_json_put_keys(exd_json_writer *json, const exd_profile *data, const exd_profile *baseline);

#endif
