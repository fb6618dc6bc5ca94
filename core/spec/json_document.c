#include "spec/json_document.h"

#include <stdio.h>

#include "base/size.h"
#include "codec/json_advice.h"

/* An upper bound on jansson's memory, with malloc's overhead and the copies made while tables and
 * the lexer's buffer grow. Punctuation inside strings counts too, which only adds to the bound. */
static size_t estimate_memory(exd_span text) {
    static const uint16_t extra_cost[256] = {
        ['{'] = 224, ['['] = 160, [':'] = 160, [','] = 56, ['"'] = 40,
    };
    size_t total = exd_size_add(EXD_KIB, exd_size_mul(text.size, 4));
    for (size_t i = 0; i < text.size; i++) total = exd_size_add(total, extra_cost[text.data[i]]);
    return total;
}

static bool is_utf16(exd_span text) {
    return exd_span_starts_with(text, exd_span_of("\xff\xfe")) ||
           exd_span_starts_with(text, exd_span_of("\xfe\xff")) ||
           (text.size >= 2 && (text.data[0] == 0) != (text.data[1] == 0));
}

/* The contents of the string whose closing quote ends `text`. */
static exd_span last_string(exd_span text) {
    if (text.size < 2) return text;
    size_t start = text.size - 1;
    while (start > 1 && (text.data[start - 1] != '"' || text.data[start - 2] == '\\')) start--;
    return (exd_span){text.data + start, text.size - 1 - start};
}

/* jansson's message is "CAUSE near 'TOKEN'", where the token is the user's raw bytes. */
static exd_error *syntax_error(const char *message) {
    static const char separator[] = " near '";
    const char *near = strstr(message, separator);
    if (!near) return exd_error_new(EXD_INVALID_SPEC, "%s", message);
    exd_span token = exd_span_of(near + strlen(separator));
    if (token.size > 0) token.size--;
    return exd_error_new(EXD_INVALID_SPEC, "%.*s near %s%s", (int)(near - message), message,
                         exd_quote(token).text, exd_json_advice_for(token));
}

static exd_error *describe_fault(const json_error_t *fault, exd_span text) {
    exd_span read = {text.data, exd_size_min(text.size, (size_t)fault->position)};
    switch (json_error_code(fault)) {
    case json_error_out_of_memory: return exd_error_out_of_memory();
    case json_error_duplicate_key:
        return exd_error_new(EXD_INVALID_SPEC, "member %s is repeated",
                             exd_quote(last_string(read)).text);
    case json_error_null_byte_in_key:
        return exd_error_new(EXD_INVALID_SPEC, "a member's name holds \\u0000; only the op form "
                                               "of a spec can name such a key");
    case json_error_numeric_overflow:
        return exd_error_new(EXD_INVALID_SPEC, "the number is out of range; an integer must fit "
                                               "int64, and a larger float needs an exponent");
    case json_error_invalid_utf8:
        return exd_error_new(EXD_INVALID_SPEC, "the text is not UTF-8; save it as UTF-8");
    default: return syntax_error(fault->text);
    }
}

exd_error *exd_json_document_load(exd_json_document *document, exd_span text) {
    text = exd_without_byte_order_mark(text);
    if (text.size == 0) return exd_error_new(EXD_INVALID_SPEC, "it is empty; expected JSON");
    if (is_utf16(text)) {
        return exd_error_new(EXD_INVALID_SPEC, "the text looks like UTF-16; save it as UTF-8");
    }
    size_t cost = estimate_memory(text);
    if (!exd_account_charge(document->account, cost)) return exd_account_refusal(document->account);
    document->charged = cost;

    json_error_t fault;
    document->root = json_loadb((const char *)text.data, text.size,
                                JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY, &fault);
    if (document->root) return NULL;
    /* Most failed allocations leave jansson's message empty. */
    if (fault.text[0] == '\0') return exd_error_out_of_memory();
    return exd_error_wrap(describe_fault(&fault, text), "invalid JSON at line %d, column %d",
                          fault.line, fault.column);
}

void exd_json_document_clear(exd_json_document *document) {
    json_decref(document->root);
    exd_account_refund(document->account, document->charged);
    *document = (exd_json_document){.account = document->account};
}

static exd_error *unexpected_real(double value, const char *expected) {
    char text[32];
    (void)snprintf(text, sizeof text, "%.15g", value);
    /* Without its point, 2.0 would seem to be the integer that was expected. */
    return exd_error_new(EXD_INVALID_SPEC, "found the float %s%s; expected %s", text,
                         strpbrk(text, ".e") ? "" : ".0", expected);
}

exd_error *exd_json_unexpected(const json_t *found, const char *expected) {
    static const char *const type_names[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list", [JSON_TRUE] = "true",
        [JSON_FALSE] = "false",      [JSON_NULL] = "null",
    };
    if (!found) return exd_error_new(EXD_INVALID_SPEC, "it is missing; expected %s", expected);
    switch (json_typeof(found)) {
    case JSON_STRING:
        return exd_error_new(EXD_INVALID_SPEC, "found the string %s; expected %s",
                             exd_quote(exd_json_span(found)).text, expected);
    case JSON_INTEGER:
        return exd_error_new(EXD_INVALID_SPEC, "found the integer %lld; expected %s",
                             json_integer_value(found), expected);
    case JSON_REAL: return unexpected_real(json_real_value(found), expected);
    default:
        return exd_error_new(EXD_INVALID_SPEC, "found %s; expected %s",
                             type_names[json_typeof(found)], expected);
    }
}

exd_error *exd_unknown_name(const char *what, exd_span found, const char *const *known) {
    exd_nearest nearest = {.wanted = found};
    char all[512] = "";
    for (size_t i = 0; known[i]; i++) {
        exd_nearest_offer(&nearest, exd_span_of(known[i]));
        const char *separator = known[i + 1] ? ", " : " or ";
        size_t used = strlen(all);
        (void)snprintf(all + used, sizeof all - used, "%s%s", i > 0 ? separator : "", known[i]);
    }
    if (nearest.best.data) {
        return exd_error_new(EXD_INVALID_SPEC, "unknown %s %s; did you mean %s?", what,
                             exd_quote(found).text, exd_quote(nearest.best).text);
    }
    return exd_error_new(EXD_INVALID_SPEC, "unknown %s %s; expected %s", what,
                         exd_quote(found).text, all);
}

static bool is_among(const char *name, const char *const *known) {
    while (*known && strcmp(*known, name) != 0) known++;
    return *known != NULL;
}

exd_error *exd_json_check_members(json_t *object, const char *const *known) {
    if (!json_is_object(object)) return exd_json_unexpected(object, "an object");
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) {
        if (!is_among(name, known)) return exd_unknown_name("member", exd_span_of(name), known);
    }
    return NULL;
}
