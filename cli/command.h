/* What the subcommands share: flags, help, error lines and exit statuses. */
#ifndef EXD_CLI_COMMAND_H
#define EXD_CLI_COMMAND_H

#include "base/error.h"
#include "base/flag.h"
#include "io/fs/context.h"

enum {
    EXD_EXIT_DONE = 0,
    EXD_EXIT_FAILED = 1, /* Bad data, or a failure. */
    EXD_EXIT_USAGE = 2,  /* Bad usage or configuration. */
};

/* A command line, in the order typed. Flags and operands may be mixed, and "--" ends the flags. */
typedef struct exd_arguments {
    const struct exd_command *command;
    const exd_io_context *io; /* What its paths are read through. NULL has only the local disk. */
    size_t flag_count;
    exd_given_flag *flags;
    size_t operand_count;
    const char **operands;
} exd_arguments;

typedef struct exd_command {
    const char *name;
    const char *operands;  /* Such as "FILE...", of which one is required. NULL for none. */
    const char *summary;   /* One line. */
    const char *details;   /* Printed after the flags; may be NULL. */
    const exd_flag *flags; /* Ends with {0}. */
    exd_flag (*more_flags)(size_t index);       /* Those after `flags`, then {0}. May be NULL. */
    int (*run)(const exd_arguments *arguments); /* Returns the exit status. */
} exd_command;

/* Runs the command on the words after its name, or prints its help. Returns the exit status. */
int exd_command_run(const exd_command *command, const exd_io_context *io, size_t count,
                    char *const *words);

/* The value that the flag was given last, or NULL. */
const char *exd_flag_value(const exd_arguments *arguments, const char *name);
/* Every value of a flag that may be repeated. The caller frees the array. */
EXD_MUST_CHECK exd_error *exd_flag_values(const exd_arguments *arguments, const char *name,
                                          const char ***values, size_t *count);
/* Reads a whole number from `least`, which is 0 or 1, to 2^63 - 1, if the flag was given. */
EXD_MUST_CHECK exd_error *exd_flag_number(const exd_arguments *arguments, const char *name,
                                          size_t least, size_t *number);

/* Prints the error, if there is one, frees it, and returns the exit status: EXD_EXIT_USAGE for
 * invalid_request and invalid_spec. */
int exd_report(exd_error *error);

#endif
