/* The subcommands, each defined in the file of its name and listed in commands.c. */
#ifndef EXD_CLI_COMMANDS_H
#define EXD_CLI_COMMANDS_H

#include "cli/command.h"

extern const exd_command exd_serve_command;
extern const exd_command exd_parse_command;
extern const exd_command exd_inspect_command;
extern const exd_command exd_validate_command;
extern const exd_command exd_ui_command;
extern const exd_command exd_spec_command;
extern const exd_command exd_count_command;
extern const exd_command exd_show_command;
extern const exd_command exd_write_command;
extern const exd_command exd_copy_command;
extern const exd_command exd_index_command;
extern const exd_command exd_health_command;

/* Runs the command line, given the words after the program's name, and returns the exit status.
 * It takes over the process's signals and standard streams. `io` may be NULL. */
int exd_commands_run(const exd_io_context *io, size_t count, char *const *words);

#endif
