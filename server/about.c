#include "server/about.h"

#include <stdlib.h>

#include "server/request.h"
#include "spec/json.h"
#include "spec/plan.h"

exd_error *exd_answer_index(exd_request *request) {
    json_t *routes = json_array();
    const exd_route *route;
    for (size_t i = 1; (route = exd_route_at(i)); i++) {
        json_t *line =
            json_sprintf("%s %s", route->method == EXD_GET ? "GET" : "POST", route->path);
        if (json_array_append_new(routes, line) == 0) continue;
        json_decref(routes);
        return exd_error_out_of_memory();
    }
    return exd_reply_json(&request->reply, json_pack("{s:s, s:s, s:o}", "name", "exampled",
                                                     "version", exd_version(), "routes", routes));
}

exd_error *exd_answer_openapi(exd_request *request) {
    static const uint8_t document[] = {
#include "openapi.inc"
    };
    exd_reply_span(&request->reply, EXD_JSON_TYPE, (exd_span){document, sizeof document});
    return NULL;
}

exd_error *exd_answer_health(exd_request *request) {
    exd_reply_span(&request->reply, EXD_JSON_TYPE, exd_span_of("{\"status\": \"ok\"}\n"));
    return NULL;
}

exd_error *exd_check_readiness(const exd_request *request) {
    if (!request->server->is_draining) return NULL;
    return exd_error_new(EXD_OVERLOADED, "the daemon is shutting down");
}

exd_error *exd_answer_readiness(exd_request *request) {
    exd_error *error = exd_check_readiness(request);
    return error ? error : exd_answer_health(request);
}

exd_error *exd_answer_metrics(exd_request *request) {
    exd_server *server = request->server;
    exd_census census = exd_connections_count(&server->connections);
    census.busy--; /* This request would make an idle daemon look busy. */

    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out) return exd_error_out_of_memory();
    exd_metrics_write(&server->metrics, census, exd_budget_measure(server->budget), out);
    const bool is_whole = fclose(out) == 0 && exd_buffer_append(&request->reply.text, text, size);
    free(text);
    if (!is_whole) return exd_error_out_of_memory();
    exd_reply_text(&request->reply, "text/plain; version=0.0.4; charset=utf-8");
    return NULL;
}

exd_error *exd_answer_specs(exd_request *request) {
    json_t *names = exd_catalog_names(&request->server->catalog);
    return exd_reply_json(&request->reply, json_pack("{s:o}", "specs", names));
}

exd_error *exd_answer_spec(exd_request *request) {
    exd_error *error = exd_request_open_account(request);
    if (error) return error;
    request->reply.text.account = request->account; /* A spec may be large. */
    error = exd_spec_write_json(exd_plan_spec(request->plan), &request->reply.text);
    if (!error) exd_reply_text(&request->reply, EXD_JSON_TYPE);
    return error;
}
