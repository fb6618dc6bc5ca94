/* The routes of the page: its files, and what the daemon makes of the files that the page uploads.
 * They serve the page alone, and may change with it. */
#ifndef EXD_SERVER_ROUTES_PAGE_H
#define EXD_SERVER_ROUTES_PAGE_H

#include "server/routes/request.h"

EXD_MUST_CHECK exd_error *exd_answer_page(exd_request *request);
/* Redirects ui/ to ui, which the page's relative paths start from. */
EXD_MUST_CHECK exd_error *exd_answer_page_folder(exd_request *request);
EXD_MUST_CHECK exd_error *exd_answer_page_file(exd_request *request);

EXD_MUST_CHECK exd_error *exd_answer_page_source(exd_request *request);
EXD_MUST_CHECK exd_error *exd_answer_dropped_files(exd_request *request);
/* The bodies of these are always streams, so their routes need no `answer`. */
EXD_MUST_CHECK exd_error *exd_prepare_page_report(exd_request *request);
EXD_MUST_CHECK exd_error *exd_prepare_page_records(exd_request *request);
EXD_MUST_CHECK exd_error *exd_prepare_page_faults(exd_request *request);

#endif
