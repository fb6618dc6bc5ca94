#include "cli/commands.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/sink.h"

static const exd_command *const commands[] = {
    &exd_serve_command,
    &exd_parse_command,
    &exd_inspect_command,
    &exd_validate_command,
    &exd_ui_command,
    &exd_spec_command,
    &exd_count_command,
    &exd_show_command,
    &exd_write_command,
    &exd_copy_command,
    &exd_index_command,
    &exd_health_command,
    NULL,
};

static void print_help(FILE *out) {
    fputs("Usage: exampled COMMAND [FLAGS]\n\n"
          "Decodes tf.Example records into tensors, without TensorFlow.\n\nCommands:\n",
          out);
    for (const exd_command *const *command = commands; *command; command++) {
        fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
    }
    fputs(
        "\n\"exampled COMMAND --help\" lists a command's flags, and \"exampled --version\" "
        "prints the version.\n"
        "The exit status is 0 for success, 1 for bad data or another failure, and 2 for bad usage\n"
        "or configuration.\n",
        out);
}

static int run_command(const exd_io_context *io, exd_span name, size_t count, char *const *words) {
    exd_nearest nearest = {.wanted = name};
    for (const exd_command *const *command = commands; *command; command++) {
        if (exd_span_is(name, (*command)->name)) return exd_command_run(*command, io, count, words);
        exd_nearest_offer(&nearest, exd_span_of((*command)->name));
    }
    if (nearest.best.data) {
        return exd_report(exd_error_new(EXD_INVALID_REQUEST, "unknown command %s; did you mean %s?",
                                        exd_quote(name).text, exd_quote(nearest.best).text));
    }
    return exd_report(exd_error_new(
        EXD_INVALID_REQUEST, "unknown command %s; see \"exampled --help\"", exd_quote(name).text));
}

static int run(const exd_io_context *io, size_t count, char *const *words) {
    if (count == 0) {
        print_help(stderr);
        return EXD_EXIT_USAGE;
    }
    exd_span first = exd_span_of(words[0]);
    if (exd_span_is(first, "--help") || exd_span_is(first, "-h") || exd_span_is(first, "help")) {
        print_help(stdout);
        return EXD_EXIT_DONE;
    }
    if (exd_span_is(first, "--version")) {
        printf("exampled %s\n", exd_version());
        return EXD_EXIT_DONE;
    }
    return run_command(io, first, count - 1, words + 1);
}

int exd_commands_run(const exd_io_context *io, size_t count, char *const *words) {
    const int status = run(io, count, words);
    exd_error *error = exd_flush_standard_output();
    return error ? exd_report(error) : status;
}
