#include "server/routes/viewer.h"

#include "server/routes/inspect.h"
#include "server/routes/page.h"
#include "server/routes/page_options.h"
#include "ui/viewer.h"

static exd_error *refuse_path(exd_request *request) {
    return exd_error_new(EXD_NOT_FOUND,
                         "there is nothing at %s; open the address that \"exampled ui\" printed",
                         exd_quote(request->head.path).text);
}

static exd_error *answer_source(exd_request *request) {
    exd_json_writer json = exd_reply_begin_object(&request->reply);
    exd_json_member_text(&json, "kind", "files");
    exd_viewer_write_status(request->service->viewer, &json);
    return exd_reply_end_object(&request->reply, &json);
}

static exd_error *answer_report(exd_request *request) {
    const exd_rope *report;
    exd_error *error = exd_viewer_report(request->service->viewer, &report, &request->blamed_input);
    if (!error) exd_reply_rope(&request->reply, EXD_JSON_TYPE, report);
    return error;
}

/* A search can take minutes, and the page drops the connection when it no longer wants one. */
static exd_error *check_client(void *context) {
    const exd_request *request = context;
    if (!request->service->is_draining && !exd_connection_is_hung_up(request->connection))
        return NULL;
    return exd_error_new(EXD_OVERLOADED, "the request was abandoned");
}

static exd_error *answer_query(exd_request *request, const char *const *known) {
    exd_viewer *viewer = request->service->viewer;
    exd_page_options options;
    exd_error *error = exd_page_options_read(request, known, &options);
    if (error) return error;
    options.query.rules = exd_viewer_rules(viewer);
    exd_rope *json = exd_begin_report(request);
    const exd_cancel cancel = {.poll = check_client, .context = request};
    exd_query query;
    error = exd_query_init(&query, &options.query, NULL, json);
    if (!error)
        error = exd_viewer_read(viewer, options.file, &query, cancel, &request->blamed_input);
    if (!error) error = exd_query_finish(&query);
    if (!error) exd_reply_rope(&request->reply, EXD_JSON_TYPE, json);
    exd_query_clear(&query);
    return error;
}

static exd_error *answer_records(exd_request *request) {
    return answer_query(request, (const char *[]){"file", EXD_RANGE_OPTIONS, "brief", NULL});
}

static exd_error *answer_faults(exd_request *request) {
    return answer_query(request,
                        (const char *[]){"file", EXD_RANGE_OPTIONS, EXD_FAULT_OPTIONS, NULL});
}

#define ROUTE(suffix, function)                                                                    \
    { .path = "/{token}/ui" suffix, .access = EXD_ACCESS_TOKEN_IN_PATH, .answer = (function) }

static const exd_route routes[] = {
    {.path = "unmatched", .access = EXD_ACCESS_NO_TOKEN, .prepare = refuse_path},
    ROUTE("", exd_answer_page),
    ROUTE("/", exd_answer_page_folder),
    ROUTE("/source", answer_source),
    ROUTE("/report", answer_report),
    ROUTE("/records", answer_records),
    ROUTE("/faults", answer_faults),
    ROUTE("/{file}", exd_answer_page_file),
};

const exd_routes exd_viewer_routes = {.items = routes, .count = EXD_COUNT_OF(routes)};
