#include "server/http/token.h"

#include <gnutls/crypto.h>
#include <stdio.h>
#include <strings.h>

#include "base/fields.h"
#include "base/text.h"
#include "io/fs/local.h"

enum { MAX_FILE_BYTES = 8192, DIGEST_SIZE = 32 };

static exd_error *digest_of(exd_span text, uint8_t *digest) {
    const int status = gnutls_hash_fast(GNUTLS_DIG_SHA256, text.data, text.size, digest);
    if (status == 0) return NULL;
    return exd_error_new(EXD_INTERNAL, "cannot hash the token: %s", gnutls_strerror(status));
}

/* Takes the same time wherever the digest is, and wherever it differs from the others. */
static bool contains(const exd_buffer *digests, const uint8_t *digest) {
    bool is_found = false;
    for (size_t at = 0; at < digests->size; at += DIGEST_SIZE)
        is_found |= gnutls_memcmp(digests->data + at, digest, DIGEST_SIZE) == 0;
    return is_found;
}

static exd_error *hash_lines(exd_span text, exd_buffer *digests) {
    while (text.size > 0) {
        const exd_span token = exd_trim(exd_take_until(&text, '\n'));
        if (token.size == 0) continue;
        uint8_t digest[DIGEST_SIZE];
        exd_error *error = digest_of(token, digest);
        if (error) return error;
        if (!exd_buffer_append(digests, digest, sizeof digest)) return exd_error_out_of_memory();
    }
    return NULL;
}

static exd_error *check_lines(exd_span text) {
    const exd_span trimmed = exd_trim(text);
    if (trimmed.size == 0)
        return exd_error_new(EXD_INVALID_REQUEST, "it is empty; expected a token");
    const bool has_several = memchr(trimmed.data, '\n', trimmed.size);
    for (size_t line = 1; text.size > 0; line++) {
        const exd_span token = exd_trim(exd_take_until(&text, '\n'));
        /* A comment is refused, since as a token it would be easy to guess. */
        if (has_several && exd_span_starts_with(token, exd_span_of("#"))) {
            return exd_error_new(EXD_INVALID_REQUEST,
                                 "line %zu starts with \"#\", but the file can have no comments",
                                 line);
        }
        if (!exd_is_visible(token)) {
            return exd_error_new(
                EXD_INVALID_REQUEST,
                "line %zu: expected one token of ASCII characters without spaces, as UTF-8 text",
                line);
        }
    }
    return NULL;
}

/* Removes from `digests` those that are not among `others`. */
static void intersect(exd_buffer *digests, const exd_buffer *others) {
    size_t size = 0;
    for (size_t at = 0; at < digests->size; at += DIGEST_SIZE) {
        if (!contains(others, digests->data + at)) continue;
        memmove(digests->data + size, digests->data + at, DIGEST_SIZE);
        size += DIGEST_SIZE;
    }
    digests->size = size;
}

exd_error *exd_tokens_load(exd_tokens *tokens, const char *path) {
    exd_buffer file = {0};
    exd_buffer digests = {0};
    exd_error *error = exd_local_read_all(path, MAX_FILE_BYTES, &file);
    const exd_span text = exd_without_byte_order_mark(exd_buffer_span(&file));
    if (!error) error = hash_lines(text, &digests);
    if (!error) {
        error = check_lines(text);
        pthread_mutex_lock(&tokens->lock);
        const exd_buffer old = tokens->digests;
        if (error) intersect(&digests, &old);
        tokens->digests = digests;
        pthread_mutex_unlock(&tokens->lock);
        digests = old;
    }
    exd_buffer_clear(&digests);
    exd_buffer_clear(&file);
    return exd_error_wrap(error, "token_file %s", exd_quote_path(path).text);
}

exd_error *exd_tokens_generate(exd_tokens *tokens, exd_token_text *out) {
    uint8_t bytes[sizeof out->text / 2];
    const int status = gnutls_rnd(GNUTLS_RND_KEY, bytes, sizeof bytes);
    if (status != 0)
        return exd_error_new(EXD_INTERNAL, "cannot make a token: %s", gnutls_strerror(status));
    for (size_t i = 0; i < sizeof bytes; i++) snprintf(&out->text[2 * i], 3, "%02x", bytes[i]);
    return hash_lines(exd_span_of(out->text), &tokens->digests);
}

/* If the token is wrong, the error has this code and message. */
static exd_error *check(exd_tokens *tokens, exd_span token, exd_code code, const char *message) {
    uint8_t digest[DIGEST_SIZE];
    exd_error *error = digest_of(token, digest);
    if (error) return error;

    pthread_mutex_lock(&tokens->lock);
    const bool matches = contains(&tokens->digests, digest);
    pthread_mutex_unlock(&tokens->lock);
    return matches ? NULL : exd_error_new(code, "%s", message);
}

exd_error *exd_tokens_check_path(exd_tokens *tokens, exd_span segment) {
    return check(
        tokens, segment, EXD_FORBIDDEN,
        "the token in this address is wrong; open the address that \"exampled ui\" printed");
}

exd_error *exd_tokens_check(exd_tokens *tokens, const char *authorization) {
    static const char scheme[] = "Bearer ";
    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0) {
        return exd_error_new(EXD_UNAUTHORIZED,
                             "a token is required; send \"Authorization: Bearer TOKEN\"");
    }
    return check(tokens, exd_trim(exd_span_of(authorization + strlen(scheme))), EXD_UNAUTHORIZED,
                 "the bearer token is wrong");
}

void exd_tokens_clear(exd_tokens *tokens) {
    exd_buffer_clear(&tokens->digests);
}
