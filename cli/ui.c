/* exampled ui: the page for some files, served to their owner's browser. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/sink.h"
#include "cli/spec_flags.h"
#include "io/fs/path.h"
#include "io/fs/spool.h"
#include "server/daemon.h"

/* ---- Opening a browser ---- */

/* Other users can read a command line, and the address holds the token. So the browser is given a
 * file that only its owner can read, and which leads to the address. */
typedef struct redirect_file {
    char path[PATH_MAX];
    bool exists;
} redirect_file;

static exd_error *write_redirect(redirect_file *file, const char *url) {
    static const char suffix[] = ".html";
    snprintf(file->path, sizeof file->path, "%s/exampled-ui-XXXXXX%s", exd_spool_default_folder(),
             suffix);
    const int descriptor = mkostemps(file->path, sizeof suffix - 1, O_CLOEXEC);
    file->exists = descriptor >= 0;
    if (!file->exists) return exd_path_error("write", file->path);
    const int size = dprintf(descriptor,
                             "<!DOCTYPE html>\n<title>exampled</title>\n"
                             "<meta http-equiv=\"refresh\" content=\"0; url=%s\">\n",
                             url);
    exd_error *error = size < 0 ? exd_path_error("write", file->path) : NULL;
    close(descriptor);
    return error;
}

/* The browser gets the signals that the server has blocked or ignored, and a session of its own, so
 * that Ctrl-C leaves it open. */
static exd_error *spawn_browser(char *path) {
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR, 0);

    char program[] = "xdg-open";
    const int cause = posix_spawnp(NULL, program, &actions, &attributes,
                                   (char *[]){program, path, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause ? exd_error_new(EXD_INTERNAL, "cannot run %s: %s", program, strerror(cause))
                 : NULL;
}

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

/* ---- The command ---- */

typedef struct ui {
    bool opens_browser;
    redirect_file redirect;
} ui;

/* The address is enough, so a browser that does not start is no failure. */
static exd_error *announce(void *context, const char *url) {
    ui *self = context;
    puts(url);
    exd_error *error = exd_flush_standard_output();
    if (error) return error;
    fputs("exampled: open that address in a browser; Ctrl-C stops serving it\n", stderr);
    if (!self->opens_browser) return NULL;
    error = write_redirect(&self->redirect, url);
    if (!error) error = spawn_browser(self->redirect.path);
    exd_report(exd_error_wrap(error, "no browser was opened"));
    return NULL;
}

static exd_error *serve(const exd_arguments *arguments, exd_viewer *viewer) {
    exd_print_notes(exd_viewer_warnings(viewer, false));
    exd_print_notes(exd_viewer_warnings(viewer, true));
    ui self = {.opens_browser = !exd_flag_value(arguments, "no-browser") &&
                                (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"))};
    exd_error *error = exd_serve_viewer(viewer, announce, &self);
    if (self.redirect.exists) unlink(self.redirect.path);
    return error;
}

static int run(const exd_arguments *arguments) {
    exd_page_source source = {
        .names = {.items = arguments->operands, .count = arguments->operand_count},
        .split = exd_flag_value(arguments, "split"),
        .spec = exd_flag_value(arguments, "schema"),
        .environment = exd_flag_value(arguments, "environment")};
    const char **baselines = NULL;
    exd_viewer *viewer = NULL;
    exd_error *error = exd_check_environment_flag(arguments);
    if (!error)
        error = exd_flag_values(arguments, "baseline", &baselines, &source.baseline_names.count);
    source.baseline_names.items = baselines;
    if (!error) error = exd_viewer_open(arguments->io, &source, &viewer);
    if (!error) error = serve(arguments, viewer);
    exd_viewer_free(viewer);
    free(baselines);
    return exd_report(error);
}

const exd_command exd_ui_command = {
    .name = "ui",
    .operands = "FILE...",
    .summary = "Explore record files of any size in a browser",
    .details =
        "The command prints the page's address, and opens it if there is a display. The address\n"
        "works only on this machine, and holds a random token. Ctrl-C stops the "
        "command.\n" EXD_NAMES_HELP,
    .flags =
        (const exd_flag[]){
            EXD_SPLIT_FLAG,
            {.name = "schema",
             .value = "FILE",
             .help = "Check the records against this TFMD schema"},
            EXD_ENVIRONMENT_FLAG,
            EXD_BASELINE_FLAG,
            {.name = "no-browser", .help = "Print the page's address without opening a browser"},
            {0},
        },
    .run = run,
};
