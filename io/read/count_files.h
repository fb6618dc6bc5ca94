/* Counts files of any format, several at once. */
#ifndef EXD_IO_READ_COUNT_FILES_H
#define EXD_IO_READ_COUNT_FILES_H

#include "io/read/count.h"
#include "io/read/sequential.h"

/* Counts a file in the way that suits it. `index_file` is of any kind, or its path is NULL. Clear
 * `out` after a failure too. */
EXD_MUST_CHECK exd_error *exd_count_records(const exd_file *file, const exd_file *index_file,
                                            const exd_count_options *options,
                                            exd_record_count *out);

typedef struct exd_count_loop {
    exd_file_list list;
    const exd_file *index_files; /* One for each file. */
    /* The first indexes of local files are verified, while their records are quick to read. */
    bool verifies_indexes;

    void *context;
    /* Counts one file with these options, on any thread. `*records` is for the progress bar. */
    exd_error *(*count)(void *context, size_t number, const exd_count_options *options,
                        uint64_t *records);
    /* As in exd_parallel_loop. The progress bar is erased first. */
    void (*finish)(void *context, size_t number);
} exd_count_loop;

/* Returns the error of the first file that fails. */
EXD_MUST_CHECK exd_error *exd_count_files(exd_count_loop loop);

/* How many of the files to count at once. */
size_t exd_count_threads(const exd_file *files, const exd_file *index_files, size_t count);

#endif
