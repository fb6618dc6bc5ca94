/* Warnings: messages of one line for the user, which fail nothing. */
#ifndef EXD_JOB_WARNINGS_H
#define EXD_JOB_WARNINGS_H

#include "base/buffer.h"
#include "json/writer.h"

typedef enum exd_warning_code {
    EXD_WARNING_OTHER_MESSAGE,
    EXD_WARNING_UNREAD_LISTS,
    EXD_WARNING_ABSENT_KEY,
    EXD_WARNING_MISSPELT_KEY, /* An absent key, where the records have one like it. */
    EXD_WARNING_MORE_ABSENT_KEYS,
    EXD_WARNING_PARSING_ONLY,
} exd_warning_code;

/* Such as "absent_key". */
const char *exd_warning_code_name(exd_warning_code code);

typedef struct exd_warning {
    exd_warning_code code;
    exd_span key; /* Of the plan, which it borrows. `data` is NULL if it concerns none. */
    char message[1024];
} exd_warning;

/* Start with {.storage.account = account}. */
typedef struct exd_warnings {
    const exd_warning *items;
    size_t count;
    exd_buffer storage;
} exd_warnings;

/* Users' text enters a message only through exd_quote(). */
EXD_MUST_CHECK EXD_PRINTF(4, 5) exd_error *exd_warn(exd_warnings *warnings, exd_warning_code code,
                                                    exd_span key, const char *format, ...);
void exd_warnings_truncate(exd_warnings *warnings, size_t count);
/* Leaves the list empty and usable. */
void exd_warnings_clear(exd_warnings *warnings);

/* As an array of {"code", "key", "message"}. */
void exd_json_put_warnings(exd_json_writer *json, const exd_warnings *warnings);

#endif
