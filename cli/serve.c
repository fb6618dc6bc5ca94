#include <stdio.h>

#include "cli/commands.h"
#include "server/daemon.h"

static int run(const exd_arguments *arguments) {
    exd_daemon *daemon;
    exd_error *error =
        exd_daemon_new(arguments->io, arguments->flags, arguments->flag_count, &daemon);
    if (error) {
        exd_report(error);
        return EXD_EXIT_USAGE; /* Whatever its code, the configuration is at fault. */
    }
    if (exd_flag_value(arguments, "check")) {
        printf("The configuration is valid, with %s.\n",
               exd_count_text(exd_daemon_spec_count(daemon), "spec").text);
    } else {
        error = exd_daemon_serve(daemon);
    }
    exd_daemon_free(daemon);
    return exd_report(error);
}

static const exd_flag flags[] = {
    {.name = "config", .value = "FILE", .help = "Read settings and specs from this JSON file"},
    {.name = "spec",
     .value = "NAME=FILE",
     .help = "Serve a spec, a model or a schema under this name; may be repeated"},
    {.name = "signature",
     .value = "NAME=SIGNATURE",
     .help = "Choose the signature of the model in --spec NAME=FILE"},
    {.name = "check", .help = "Check the configuration and exit"},
    {0},
};

const exd_command exd_serve_command = {
    .name = "serve",
    .summary = "Run the HTTP daemon",
    .details =
        "Each flag from --listen on is a setting. --max-body-bytes, for example, is also the "
        "variable\n"
        "EXAMPLED_MAX_BODY_BYTES, and the member \"max_body_bytes\" of the configuration file.\n"
        "A flag overrides the variable, which overrides the file.",
    .flags = flags,
    .more_flags = exd_daemon_setting_at,
    .run = run,
};
