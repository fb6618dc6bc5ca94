/* The log line of a finished request. */
#ifndef EXD_SERVER_REQUEST_LOG_H
#define EXD_SERVER_REQUEST_LOG_H

#include "server/request.h"

void exd_log_request(const exd_request *request, int64_t duration_ns, bool is_undelivered);

#endif
