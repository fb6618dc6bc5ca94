#include "server/routes/routes.h"

#include <stdio.h>

#include "base/fields.h"
#include "server/routes/about.h"
#include "server/routes/inference.h"
#include "server/routes/inspect.h"
#include "server/routes/page.h"
#include "server/routes/parse.h"
#include "server/routes/validate.h"

#define MODEL "/v2/models/{name}"
#define MODEL_VERSION MODEL "/versions/{version}"

static exd_error *refuse_path(exd_request *request) {
    if (request->connection->is_admin) {
        return exd_error_new(EXD_NOT_FOUND, "admin_listen has only the probes and /metrics, not %s",
                             exd_quote(request->head.path).text);
    }
    return exd_error_new(EXD_NOT_FOUND, "no route has the path %s; GET / lists the routes",
                         exd_quote(request->head.path).text);
}

static exd_error *list_routes(exd_request *request) {
    exd_json_writer json = exd_reply_begin_object(&request->reply);
    exd_json_member_text(&json, "name", "exampled");
    exd_json_member_text(&json, "version", exd_version());
    exd_json_member(&json, "routes");
    exd_json_begin_array(&json);
    for (size_t i = 1; i < exd_daemon_routes.count; i++) {
        const exd_route *route = &exd_daemon_routes.items[i];
        exd_short_text line;
        snprintf(line.text, sizeof line.text, "%s %s", route->method == EXD_GET ? "GET" : "POST",
                 route->path);
        exd_json_put_text(&json, line.text);
    }
    exd_json_end_array(&json);
    return exd_reply_end_object(&request->reply, &json);
}

static const exd_route routes[] = {
    {.path = "unmatched", .method = EXD_GET, .prepare = refuse_path},
    {.path = "/v1/specs/{name}/parse",
     .method = EXD_POST,
     .prepare = exd_prepare_parse_named,
     .answer = exd_answer_parse},
    {.path = "/v1/parse",
     .method = EXD_POST,
     .prepare = exd_prepare_parse,
     .answer = exd_answer_parse},
    {.path = "/v1/inspect",
     .method = EXD_POST,
     .prepare = exd_prepare_inspect,
     .answer = exd_answer_inspect},
    {.path = "/v1/validate",
     .method = EXD_POST,
     .prepare = exd_prepare_validate,
     .answer = exd_answer_validate},
    {.path = "/v1/specs", .method = EXD_GET, .answer = exd_answer_specs},
    {.path = "/v1/specs/{name}",
     .method = EXD_GET,
     .prepare = exd_prepare_spec,
     .answer = exd_answer_spec},
    {.path = "/healthz",
     .method = EXD_GET,
     .answer = exd_answer_health,
     .access = EXD_ACCESS_PROBE,
     .is_on_admin = true},
    {.path = "/readyz",
     .method = EXD_GET,
     .answer = exd_answer_readiness,
     .access = EXD_ACCESS_PROBE,
     .is_on_admin = true},
    {.path = "/metrics", .method = EXD_GET, .answer = exd_answer_metrics, .is_on_admin = true},
    {.path = "/openapi.json", .method = EXD_GET, .answer = exd_answer_openapi},
    {.path = "/", .method = EXD_GET, .answer = list_routes},

    {.path = "/ui", .method = EXD_GET, .answer = exd_answer_page, .access = EXD_ACCESS_NO_TOKEN},
    {.path = "/ui/",
     .method = EXD_GET,
     .answer = exd_answer_page_folder,
     .access = EXD_ACCESS_NO_TOKEN},
    {.path = "/ui/source", .method = EXD_GET, .answer = exd_answer_page_source},
    {.path = "/ui/files", .method = EXD_POST, .answer = exd_answer_dropped_files},
    {.path = "/ui/report", .method = EXD_POST, .prepare = exd_prepare_page_report},
    {.path = "/ui/records", .method = EXD_POST, .prepare = exd_prepare_page_records},
    {.path = "/ui/faults", .method = EXD_POST, .prepare = exd_prepare_page_faults},
    {.path = "/ui/{file}",
     .method = EXD_GET,
     .answer = exd_answer_page_file,
     .access = EXD_ACCESS_NO_TOKEN},

    {.path = "/v2", .method = EXD_GET, .answer = exd_answer_server_metadata},
    {.path = "/v2/health/live",
     .method = EXD_GET,
     .answer = exd_answer_server_live,
     .access = EXD_ACCESS_PROBE,
     .is_on_admin = true},
    {.path = "/v2/health/ready",
     .method = EXD_GET,
     .answer = exd_answer_server_ready,
     .access = EXD_ACCESS_PROBE,
     .is_on_admin = true},
    {.path = MODEL,
     .method = EXD_GET,
     .prepare = exd_prepare_model,
     .answer = exd_answer_model_metadata},
    {.path = MODEL "/config",
     .method = EXD_GET,
     .prepare = exd_prepare_model,
     .answer = exd_answer_model_config},
    {.path = MODEL "/ready",
     .method = EXD_GET,
     .prepare = exd_prepare_model,
     .answer = exd_answer_model_ready},
    {.path = MODEL "/infer",
     .method = EXD_POST,
     .prepare = exd_prepare_infer,
     .answer = exd_answer_infer},
    {.path = MODEL_VERSION,
     .method = EXD_GET,
     .prepare = exd_prepare_model,
     .answer = exd_answer_model_metadata},
    {.path = MODEL_VERSION "/config",
     .method = EXD_GET,
     .prepare = exd_prepare_model,
     .answer = exd_answer_model_config},
    {.path = MODEL_VERSION "/ready",
     .method = EXD_GET,
     .prepare = exd_prepare_model,
     .answer = exd_answer_model_ready},
    {.path = MODEL_VERSION "/infer",
     .method = EXD_POST,
     .prepare = exd_prepare_infer,
     .answer = exd_answer_infer},
};

_Static_assert(EXD_COUNT_OF(routes) <= EXD_MAX_ROUTES, "the metrics have a row for each route");

const exd_routes exd_daemon_routes = {.items = routes, .count = EXD_COUNT_OF(routes)};

static bool matches(const char *pattern, exd_span path, exd_span *parameters) {
    for (; *pattern && path.size > 0; pattern++) {
        if (*pattern == '{') {
            exd_span rest = path;
            *parameters = exd_take_until(&rest, '/');
            if (parameters->size == 0) return false;
            exd_span_advance(&path, parameters++->size);
            while (*pattern != '}') pattern++;
        } else {
            if (path.data[0] != (uint8_t)*pattern) return false;
            exd_span_advance(&path, 1);
        }
    }
    return !*pattern && path.size == 0;
}

const exd_route *exd_route_find(exd_routes table, exd_span path,
                                exd_span parameters[EXD_MAX_PARAMETERS]) {
    for (size_t i = 1; i < table.count; i++) {
        if (matches(table.items[i].path, path, parameters)) return &table.items[i];
    }
    return &table.items[0];
}
