/* The plots of a key, with every label spelt from exact values, so that the page only draws. */
#ifndef EXD_UI_PLOTS_H
#define EXD_UI_PLOTS_H

#include "inspect/key_profile.h"
#include "json/writer.h"
#include "stats/plot.h"

/* Writes the members of page/report.js's Key that are plots. `sides` has the key's profile in the
 * data and in the baseline, and one of them may be NULL. Failures are the rope's. */
void exd_json_put_plots(exd_json_writer *json, const exd_key_profile *const *sides);

#endif
