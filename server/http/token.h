/* The bearer tokens. Only their digests are kept, so comparing does not even reveal a length. */
#ifndef EXD_SERVER_HTTP_TOKEN_H
#define EXD_SERVER_HTTP_TOKEN_H

#include <pthread.h>

#include "base/buffer.h"

/* Start with {.lock = PTHREAD_MUTEX_INITIALIZER}. */
typedef struct exd_tokens {
    pthread_mutex_t lock;
    exd_buffer digests;
} exd_tokens;

/* The file has a token on each line that is not blank. An invalid file adds no token, but still
 * withdraws those that it no longer holds. A file that cannot be read changes nothing. */
EXD_MUST_CHECK exd_error *exd_tokens_load(exd_tokens *tokens, const char *path);
/* A token of 128 random bits, in hexadecimal. */
typedef struct exd_token_text {
    char text[33];
} exd_token_text;

/* Makes a new token, and accepts it. Call it before any thread checks one. */
EXD_MUST_CHECK exd_error *exd_tokens_generate(exd_tokens *tokens, exd_token_text *out);
/* `segment` is the part of a path that holds the token. */
EXD_MUST_CHECK exd_error *exd_tokens_check_path(exd_tokens *tokens, exd_span segment);
/* `authorization` is the value of the Authorization header, or NULL. */
EXD_MUST_CHECK exd_error *exd_tokens_check(exd_tokens *tokens, const char *authorization);
void exd_tokens_clear(exd_tokens *tokens);

#endif
