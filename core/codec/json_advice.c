#include "codec/json_advice.h"

#include "base/compiler.h"

const char *exd_json_advice_for(exd_span token) {
    static const struct {
        const char *start, *advice;
    } habits[] = {
        {"'", "; JSON strings take double quotes"},
        {"\u201c", "; JSON strings take straight double quotes"},
        {"\u00a0", "; this is a no-break space, so type a plain one"},
        {"None", "; write null"},
        {"True", "; write true"},
        {"False", "; write false"},
        {"NaN", "; write \"NaN\" in quotes"},
        {"Infinity", "; write \"Infinity\" in quotes"},
        {"(", "; write a list in square brackets"},
        {"/", "; JSON has no comments"},
        {"#", "; JSON has no comments"},
        {"}", "; look for a comma before it"},
        {"]", "; look for a comma before it"},
    };
    for (size_t i = 0; i < EXD_COUNT_OF(habits); i++) {
        if (exd_span_starts_with(token, exd_span_of(habits[i].start))) return habits[i].advice;
    }
    return "";
}
