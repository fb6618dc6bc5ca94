/* Asks a running daemon whether it is ready, for images that have no other HTTP client. */
#include <stdio.h>

#include "cli/commands.h"
#include "server/daemon.h"

static int run(const exd_arguments *arguments) {
    exd_error *error = exd_daemon_probe(arguments->flags, arguments->flag_count);
    if (!error) puts("ready");
    return exd_report(error);
}

static const exd_flag flags[] = {
    {.name = "config", .value = "FILE", .help = "Read the daemon's settings from this JSON file"},
    {0},
};

const exd_command exd_health_command = {
    .name = "health",
    .summary = "Exit with status 0 if the daemon is ready",
    .details =
        "Give it the same settings as the daemon. It uses them only to find the daemon's address,\n"
        "and to know whether to use TLS.",
    .flags = flags,
    .more_flags = exd_daemon_setting_at,
    .run = run,
};
