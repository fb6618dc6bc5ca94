#include "ui/saved.h"

#include <gnutls/crypto.h>
#include <stdio.h>

#include "base/text.h"
#include "ui/assets.h"

enum { NONCE_BYTES = 16 };

typedef struct saved_page {
    exd_rope *out;
    char nonce[2 * NONCE_BYTES + 1];
} saved_page;

/* The policy lets only what has the nonce run. It is the report's digest, which no text in the
 * report can know. */
static exd_error *choose_nonce(saved_page *page, const exd_rope *report) {
    gnutls_hash_hd_t hash;
    const int status = gnutls_hash_init(&hash, GNUTLS_DIG_SHA256);
    if (status != 0)
        return exd_error_new(EXD_INTERNAL, "cannot hash the report: %s", gnutls_strerror(status));
    for (size_t i = 0; i < report->piece_count; i++)
        gnutls_hash(hash, report->pieces[i].data, report->pieces[i].size);
    uint8_t digest[32];
    gnutls_hash_deinit(hash, digest);
    for (size_t i = 0; i < NONCE_BYTES; i++) snprintf(&page->nonce[2 * i], 3, "%02x", digest[i]);
    return NULL;
}

/* Takes the text before `mark`, and the mark; or all of it, if there is none. */
static exd_span take_through(exd_span *text, const char *mark) {
    const uint8_t *found = memmem(text->data, text->size, mark, strlen(mark));
    const exd_span before = exd_span_take(text, found ? (size_t)(found - text->data) : text->size);
    if (found) exd_span_advance(text, strlen(mark));
    return before;
}

/* Each byte that `is_special` picks becomes `prefix` and two hexadecimal digits. */
static void put_escaped(exd_rope *out, exd_span text, bool (*is_special)(uint8_t),
                        const char *prefix) {
    while (text.size > 0) {
        size_t plain = 0;
        while (plain < text.size && !is_special(text.data[plain])) plain++;
        exd_rope_append(out, exd_span_take(&text, plain));
        if (text.size == 0) break;
        char escape[8];
        snprintf(escape, sizeof escape, "%s%02x", prefix, *exd_span_take(&text, 1).data);
        exd_rope_text(out, escape);
    }
}

/* In JSON these occur only in strings, where an escape means the same. */
static bool is_markup(uint8_t byte) {
    return byte == '<' || byte == '>' || byte == '&';
}

/* For a URL, in a JSON string, in an element. */
static bool is_unfit_for_url(uint8_t byte) {
    return byte < ' ' || byte > '~' || byte == '%' || byte == '#' || byte == '?' || byte == '"' ||
           byte == '\\' || is_markup(byte);
}

static void begin_element(const saved_page *page, const char *opening) {
    exd_rope_text(page->out, opening);
    exd_rope_text(page->out, " nonce=\"");
    exd_rope_text(page->out, page->nonce);
    exd_rope_text(page->out, "\">\n");
}

static void put_policy(const saved_page *page) {
    char policy[512];
    snprintf(policy, sizeof policy,
             "<meta http-equiv=\"Content-Security-Policy\" content=\"" EXD_PAGE_POLICY
             "; script-src 'nonce-%s'; style-src 'nonce-%s'\">\n",
             page->nonce, page->nonce);
    exd_rope_text(page->out, policy);
}

static void put_styles(const saved_page *page) {
    begin_element(page, "<style");
    const exd_asset *asset;
    for (size_t i = 0; (asset = exd_asset_at(i)); i++) {
        if (exd_asset_is(asset, ".css")) exd_rope_append(page->out, asset->content);
    }
    exd_rope_text(page->out, "</style>\n");
}

/* A data: URL has no folder for "./dom.js" to be in, so imports lose their "./", and the import
 * map knows each module by its bare name. */
static void put_module(exd_rope *out, const exd_asset *module) {
    exd_rope_text(out, "\"");
    exd_rope_text(out, module->name);
    exd_rope_text(out, "\": \"data:text/javascript;charset=utf-8,");
    for (exd_span source = module->content; source.size > 0;) {
        put_escaped(out, take_through(&source, " from \"./"), is_unfit_for_url, "%");
        if (source.size > 0) exd_rope_text(out, " from %22");
    }
    exd_rope_text(out, "\"");
}

static void put_scripts(const saved_page *page) {
    begin_element(page, "<script type=\"importmap\"");
    const char *joint = "{\"imports\": {\n";
    const exd_asset *asset;
    for (size_t i = 0; (asset = exd_asset_at(i)); i++) {
        if (!exd_asset_is(asset, ".js")) continue;
        exd_rope_text(page->out, joint);
        put_module(page->out, asset);
        joint = ",\n";
    }
    exd_rope_text(page->out, "\n}}\n</script>\n");
    begin_element(page, "<script type=\"module\"");
    exd_rope_text(page->out, "import \"main.js\";\n</script>\n");
}

static void put_report(exd_rope *out, const exd_rope *report) {
    exd_rope_text(out, "<script type=\"application/json\" id=\"report\">\n");
    for (size_t i = 0; i < report->piece_count; i++)
        put_escaped(out, report->pieces[i], is_markup, "\\u00");
    exd_rope_text(out, "</script>\n");
}

exd_error *exd_write_saved_page(const exd_rope *report, exd_rope *out) {
    saved_page page = {.out = out};
    exd_error *error = choose_nonce(&page, report);
    if (error) return error;

    exd_span html = exd_asset_named(exd_span_of(EXD_PAGE_NAME))->content;
    exd_rope_append(out, take_through(&html, "<!-- A saved page holds these files itself. -->"));
    take_through(&html, "<!-- The end of the files. -->");
    put_policy(&page);
    put_styles(&page);
    put_scripts(&page);
    put_report(out, report);
    exd_rope_append(out, html);
    return exd_rope_finish(out);
}
