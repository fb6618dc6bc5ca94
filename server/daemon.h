/* The server's interface to the command line. */
#ifndef EXD_SERVER_DAEMON_H
#define EXD_SERVER_DAEMON_H

#include "base/error.h"
#include "base/flag.h"
#include "io/fs/context.h"
#include "ui/viewer.h"

typedef struct exd_daemon exd_daemon;

/* Returns a setting as a flag. The name is NULL past the last setting. */
exd_flag exd_daemon_setting_at(size_t index);

/* Reads and checks the configuration and every file that it names, but does not listen. The flags
 * give the settings, "config", "spec" and "signature", and must outlive the daemon. So must `io`,
 * through which only the specs that they and the file name are read. */
EXD_MUST_CHECK exd_error *exd_daemon_new(const exd_io_context *io, const exd_given_flag *flags,
                                         size_t flag_count, exd_daemon **out);
size_t exd_daemon_spec_count(const exd_daemon *daemon);
/* Serves until SIGTERM or SIGINT, and returns once the daemon has drained. If a reload is still in
 * progress then, it ends the process instead. */
EXD_MUST_CHECK exd_error *exd_daemon_serve(exd_daemon *daemon);
void exd_daemon_free(exd_daemon *daemon);

/* Is given the page's address, which holds the token. Its error ends the serving. */
typedef exd_error *exd_address_handler(void *context, const char *url);

/* Starts the viewer's scan, and serves its page until SIGTERM, SIGINT or SIGHUP: on a free loopback
 * port, behind a random token, and with no other route. No configuration applies. */
EXD_MUST_CHECK exd_error *exd_serve_viewer(exd_viewer *viewer, exd_address_handler *announce,
                                           void *context);

/* Asks the daemon that runs with this configuration whether it is ready. */
EXD_MUST_CHECK exd_error *exd_daemon_probe(const exd_given_flag *flags, size_t flag_count);

#endif
