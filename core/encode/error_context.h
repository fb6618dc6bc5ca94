/* Adds to an error where in the rows it lies. Each function takes ownership of the error, and
 * returns it unchanged if it is NULL or is not about the data. */
#ifndef EXD_ENCODE_ERROR_CONTEXT_H
#define EXD_ENCODE_ERROR_CONTEXT_H

#include "base/error.h"

EXD_COLD exd_error *exd_add_key_to_error(exd_error *error, exd_span key);
/* The innermost key wins. It is called for every cell, so the test for an error is inline. */
static inline exd_error *exd_error_in_key(exd_error *error, exd_span key) {
    return error ? exd_add_key_to_error(error, key) : NULL;
}

/* Names an example of a ranking list. exd_error_in_row() then puts it in the message. */
exd_error *exd_error_in_example(exd_error *error, int64_t index);
/* `name.data` is NULL if the row has none. */
exd_error *exd_error_in_row(exd_error *error, int64_t index, exd_span name);

#endif
