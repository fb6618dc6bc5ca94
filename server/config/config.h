/* The daemon's configuration. Flags override the environment, which overrides the file. */
#ifndef EXD_SERVER_CONFIG_CONFIG_H
#define EXD_SERVER_CONFIG_CONFIG_H

#include "base/flag.h"
#include "io/fs/context.h"
#include "json/document.h"
#include "server/config/settings.h"

/* The settings by which a probe reaches the daemon. They hold no pointer, so they can be sent to
 * another process. */
typedef struct exd_probe_settings {
    char listen[272];       /* The size fits the longest host name and a port. */
    char admin_listen[272]; /* Empty if it is off. */
    uint8_t uses_tls;
} exd_probe_settings;

/* Start with {.flag_count = count, .flags = flags}. The flags are borrowed, and each reload reads
 * them again. */
typedef struct exd_config {
    const exd_io_context *io; /* For the named specs. May be NULL. */
    size_t flag_count;
    const exd_given_flag *flags;
    const char *path; /* The configuration file, or NULL. */
    exd_settings settings;
    exd_probe_settings from_file; /* As they were before the variables and flags applied. */
} exd_config;

/* Finds the file and the value of every setting. Clear the settings even after a failure. */
EXD_MUST_CHECK exd_error *exd_config_load(exd_config *config);

/* The same from the defaults and the flags alone, with no file or variable. */
EXD_MUST_CHECK exd_error *exd_config_load_flags(exd_config *config);

/* The two halves of exd_config_load(): the defaults and the file, then the variables and flags. */
EXD_MUST_CHECK exd_error *exd_config_load_file(exd_config *config);
EXD_MUST_CHECK exd_error *exd_config_apply_overrides(exd_config *config);

/* Fails if the file now gives another value to a setting that controls access. Settings need a
 * restart, and a reload that reported success would make an open daemon seem closed. */
EXD_MUST_CHECK exd_error *exd_config_check_access_unchanged(const exd_config *config);

/* Reads and checks the file as it is now, and applies it to `settings`. The root is an object.
 * Clear the document and the settings even after a failure. */
EXD_MUST_CHECK exd_error *exd_config_read_file(const exd_config *config,
                                               exd_json_document *document, exd_settings *settings);

/* Resolves a path in the file against that file's directory. The caller frees `*path`. */
EXD_MUST_CHECK exd_error *exd_config_resolve(const exd_config *config, const json_t *member,
                                             char **path);

#endif
