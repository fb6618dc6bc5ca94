#include "server/routes.h"

#include "server/about.h"
#include "server/fields.h"
#include "server/inference.h"
#include "server/inspect.h"
#include "server/parse.h"
#include "server/request.h"

#define MODEL "/v2/models/{name}"
#define MODEL_VERSION MODEL "/versions/{version}"

static exd_error *refuse_path(exd_request *request) {
    return exd_error_new(EXD_NOT_FOUND, "no route has the path %s; GET / lists the routes",
                         exd_quote(request->path).text);
}

static const exd_route routes[] = {
    {EXD_GET, "unmatched", .prepare = refuse_path},
    {EXD_POST, "/v1/specs/{name}/parse", exd_prepare_parse_named, .answer = exd_answer_parse},
    {EXD_POST, "/v1/parse", exd_prepare_parse, .answer = exd_answer_parse},
    {EXD_POST, "/v1/inspect", exd_prepare_inspect, .answer = exd_answer_inspect},
    {EXD_GET, "/v1/specs", .answer = exd_answer_specs},
    {EXD_GET, "/v1/specs/{name}", exd_request_find_spec, .answer = exd_answer_spec},
    {EXD_GET, "/healthz", .answer = exd_answer_health, .is_probe = true},
    {EXD_GET, "/readyz", .answer = exd_answer_readiness, .is_probe = true},
    {EXD_GET, "/metrics", .answer = exd_answer_metrics},
    {EXD_GET, "/openapi.json", .answer = exd_answer_openapi},
    {EXD_GET, "/", .answer = exd_answer_index},

    {EXD_GET, "/v2", .answer = exd_answer_server_metadata},
    {EXD_GET, "/v2/health/live", .answer = exd_answer_server_live, .is_probe = true},
    {EXD_GET, "/v2/health/ready", .answer = exd_answer_server_ready, .is_probe = true},
    {EXD_GET, MODEL, exd_prepare_model, .answer = exd_answer_model_metadata},
    {EXD_GET, MODEL "/ready", exd_prepare_model, .answer = exd_answer_model_ready},
    {EXD_POST, MODEL "/infer", exd_prepare_infer, .answer = exd_answer_infer},
    {EXD_GET, MODEL_VERSION, exd_prepare_model, .answer = exd_answer_model_metadata},
    {EXD_GET, MODEL_VERSION "/ready", exd_prepare_model, .answer = exd_answer_model_ready},
    {EXD_POST, MODEL_VERSION "/infer", exd_prepare_infer, .answer = exd_answer_infer},
};

_Static_assert(EXD_COUNT_OF(routes) <= EXD_MAX_ROUTES, "the metrics have a row for each route");

const exd_route *exd_route_at(size_t index) {
    return index < EXD_COUNT_OF(routes) ? &routes[index] : NULL;
}

size_t exd_route_index(const exd_route *route) {
    return (size_t)(route - routes);
}

static bool matches(const char *pattern, exd_span path, exd_span *parameters) {
    for (; *pattern && path.size > 0; pattern++) {
        if (*pattern == '{') {
            exd_span rest = path;
            *parameters = exd_take_field(&rest, '/');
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

const exd_route *exd_route_find(exd_span path, exd_span parameters[EXD_MAX_PARAMETERS]) {
    for (size_t i = 1; i < EXD_COUNT_OF(routes); i++) {
        if (matches(routes[i].path, path, parameters)) return &routes[i];
    }
    return &routes[0];
}
