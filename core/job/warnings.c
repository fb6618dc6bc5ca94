#include "job/warnings.h"

#include <stdarg.h>
#include <stdio.h>

exd_error *exd_warn(exd_warnings *warnings, exd_warning_code code, exd_span key, const char *format,
                    ...) {
    exd_warning warning = {.code = code, .key = key};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    if (!exd_buffer_append(&warnings->storage, &warning, sizeof warning))
        return exd_account_error(warnings->storage.account);
    warnings->items = (const exd_warning *)warnings->storage.data;
    warnings->count++;
    return NULL;
}

void exd_warnings_truncate(exd_warnings *warnings, size_t count) {
    warnings->count = count;
    warnings->storage.size = count * sizeof(exd_warning);
}

void exd_warnings_clear(exd_warnings *warnings) {
    exd_buffer_clear(&warnings->storage);
    warnings->items = NULL;
    warnings->count = 0;
}

const char *exd_warning_code_name(exd_warning_code code) {
    static const char *const names[] = {
        [EXD_WARNING_OTHER_MESSAGE] = "other_message",
        [EXD_WARNING_UNREAD_LISTS] = "unread_feature_lists",
        [EXD_WARNING_ABSENT_KEY] = "absent_key",
        [EXD_WARNING_MISSPELT_KEY] = "misspelt_key",
        [EXD_WARNING_MORE_ABSENT_KEYS] = "more_absent_keys",
        [EXD_WARNING_PARSING_ONLY] = "parsing_only",
    };
    return names[code];
}

void exd_json_put_warnings(exd_json_writer *json, const exd_warnings *warnings) {
    exd_json_begin_array(json);
    for (size_t i = 0; i < warnings->count; i++) {
        const exd_warning *warning = &warnings->items[i];
        exd_json_begin_object(json);
        exd_json_member_text(json, "code", exd_warning_code_name(warning->code));
        if (warning->key.data) exd_json_member_string(json, "key", warning->key);
        exd_json_member_text(json, "message", warning->message);
        exd_json_end_object(json);
    }
    exd_json_end_array(json);
}
