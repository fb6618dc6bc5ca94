/* A request's body on its way in. */
#ifndef EXD_SERVER_UPLOAD_H
#define EXD_SERVER_UPLOAD_H

#include "server/request.h"

/* Refuses a body that is declared too large. */
EXD_MUST_CHECK exd_error *exd_upload_begin(exd_request *request);
/* Keeps the bytes for a POST route; other routes ignore them. */
EXD_MUST_CHECK exd_error *exd_upload_add(exd_request *request, exd_span bytes);
EXD_COLD exd_error *exd_upload_timeout(const exd_request *request);

/* Reads and drops what the client still sends, within bounds. Many clients look for a reply only
 * once they have sent everything, and closing on unread bytes would give them a broken pipe. */
void exd_upload_linger(const exd_request *request);

#endif
