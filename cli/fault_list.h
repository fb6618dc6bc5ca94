/* validate --list: a line of JSON for each record at fault. Whether a record is at fault can depend
 * on all the others, so the files are read a second time once the validation has concluded. */
#ifndef EXD_CLI_FAULT_LIST_H
#define EXD_CLI_FAULT_LIST_H

#include "io/resolve/resolve.h"
#include "validate/validation.h"

/* Copies each of the set's files that can be read only once, such as a pipe, to a spool, and makes
 * the set read from there. Free `*out`, which may be NULL, after the set's last use. */
typedef struct exd_spooled_file exd_spooled_file;
EXD_MUST_CHECK exd_error *exd_spool_pipes(exd_file_set *set, exd_spooled_file **out);
void exd_spooled_files_free(exd_spooled_file *files);

/* Prints the lines to standard output. The validation is of the same files, and has concluded. */
EXD_MUST_CHECK exd_error *exd_print_fault_list(const exd_file_set *set,
                                               const exd_validation *validation);

#endif
