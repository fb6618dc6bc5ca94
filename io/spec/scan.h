/* Inspecting whole files, and the spec that follows from it. */
#ifndef EXD_IO_SPEC_SCAN_H
#define EXD_IO_SPEC_SCAN_H

#include "import/common/importer.h"
#include "inspect/inspect.h"
#include "io/read/sequential.h"
#include "spec/spec.h"

typedef struct exd_scan_options {
    bool refuses_damage;          /* Inference then fails with the first damaged record. */
    exd_decoding_choice decoding; /* What an inferred spec decodes. */
    bool may_drop_keys; /* Inference then only notes a key whose values no spec can give. */
    size_t threads;     /* 0 is one for each core. It never changes the result. */

    /* Each may be NULL. They are called after each batch, in order, on the caller's thread. */
    void (*show_progress)(void *context, uint64_t bytes, uint64_t total_bytes, uint64_t records);
    void *context;
    exd_error *(*observe_records)(void *observer, const exd_records *records);
    void *observer;
} exd_scan_options;

/* Adds every record to the inspection, and finishes it. */
EXD_MUST_CHECK exd_error *exd_scan_files(exd_file_list list, exd_scan_options options,
                                         exd_inspection *inspection);

/* The damaged records, which an inferred spec takes no account of. */
typedef struct exd_unread {
    uint64_t count;
    exd_error *first; /* The caller's to free. */
} exd_unread;

/* exd_scan_files() for a profile to infer from. If no record can be read, or a file holds no
 * Examples, the error says why. `unread` may be NULL. */
EXD_MUST_CHECK exd_error *exd_scan_to_infer(exd_file_list list, exd_scan_options options,
                                            exd_inspection *inspection, exd_unread *unread);

/* Fills an empty spec with the one inferred by such a scan. Clear it after a failure too. */
EXD_MUST_CHECK exd_error *exd_infer_from_files(exd_file_list list, exd_scan_options options,
                                               exd_spec *spec, exd_unread *unread);

/* Completes the spec of a TFDS dataset's features by such a scan, unless it has no gaps. */
EXD_MUST_CHECK exd_error *exd_fill_gaps(exd_file_list list, exd_scan_options options,
                                        const exd_gaps *gaps, exd_spec *spec, exd_unread *unread);

#endif
