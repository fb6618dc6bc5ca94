/* Flags, which the command line reads and the daemon's configuration takes. */
#ifndef EXD_BASE_FLAG_H
#define EXD_BASE_FLAG_H

#include "base/text.h"

typedef struct exd_flag {
    const char *name;  /* As a query or the configuration spells it: max_errors is --max-errors. */
    const char *value; /* What the help calls its value, such as "FILE". NULL for a switch. */
    const char *help;
    const char *default_text; /* The help adds it, unless it is NULL. */
} exd_flag;

/* A flag as it was found on the command line. */
typedef struct exd_given_flag {
    const char *name;  /* Such as "max_errors". */
    const char *value; /* "" for a switch. */
} exd_given_flag;

/* "--max-errors" for "max_errors". */
exd_short_text exd_flag_spelling(const char *name);

#endif
