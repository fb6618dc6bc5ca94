/* A profile as tables for a terminal, with a row for each key. */
#ifndef EXD_CLI_PROFILE_TABLES_H
#define EXD_CLI_PROFILE_TABLES_H

#include "inspect/profile.h"

/* Prints a table of the keys of each section of a finished profile. With `has_stats`, a table of
 * their numbers and one of their most frequent values follow it. */
EXD_MUST_CHECK exd_error *exd_print_profile_tables(const exd_profile *profile, bool has_stats);

#endif
