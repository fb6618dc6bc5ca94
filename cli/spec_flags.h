/* The flags that several commands take, and what --spec, --signature and --split name. */
#ifndef EXD_CLI_SPEC_FLAGS_H
#define EXD_CLI_SPEC_FLAGS_H

#include "cli/command.h"
#include "io/spec/scan.h"
#include "io/write/inputs.h"
#include "job/job.h"
#include "validate/rules.h"

#define EXD_NAMES_HELP "FILE is a record file, a folder, a quoted pattern, or NAME@N for N shards."
#define EXD_FILE_HELP EXD_NAMES_HELP "\nThe FILE \"-\" is standard input."
#define EXD_OUT_HELP                                                                               \
    "OUT is a file, NAME@N.SUFFIX for N shards, or \"-\" for standard output.\n"                   \
    "A name that ends with .gz chooses gzip, and one that ends with .zlib chooses zlib."

#define EXD_SIGNATURE_FLAG                                                                         \
    {                                                                                              \
        .name = "signature", .value = "NAME",                                                      \
        .help = "Take the spec from this signature, if a SavedModel has several"                   \
    }

#define EXD_SPLIT_FLAG                                                                             \
    {                                                                                              \
        .name = "split", .value = "NAME",                                                          \
        .help = "Read only this TFDS split or slice, such as train, train[:80%] or [-1000:]"       \
    }

#define EXD_DECODE_FLAG                                                                            \
    { .name = "decode", .help = "Decode strings that were made by tf.io.serialize_tensor" }

#define EXD_NO_DECODE_FLAG                                                                         \
    {                                                                                              \
        .name = "no_decode",                                                                       \
        .help =                                                                                    \
            "Give a TFDS dataset's stored values, without the types and shapes of features.json"   \
    }

#define EXD_ENVIRONMENT_FLAG                                                                       \
    {                                                                                              \
        .name = "environment", .value = "NAME",                                                    \
        .help = "Expect only the features of this environment of the schema"                       \
    }

#define EXD_BASELINE_FLAG                                                                          \
    {                                                                                              \
        .name = "baseline", .value = "FILE",                                                       \
        .help = "Measure drift against these records; may be repeated"                             \
    }

#define EXD_IMAGES_FLAG                                                                            \
    { .name = "images", .help = "Decode the JPEG and PNG images whose size is fixed" }

#define EXD_LIMIT_FLAG                                                                             \
    { .name = "limit", .value = "N", .help = "Read only the first N records" }

#define EXD_RECORD_OUTPUT_FLAG                                                                     \
    {                                                                                              \
        .name = "output", .value = "OUT",                                                          \
        .help = "Write to this file or these shards, which appear only when complete (required)"   \
    }

#define EXD_INT64_FLAG                                                                             \
    {                                                                                              \
        .name = "int64", .value = "number|string",                                                 \
        .help = "Write integers in JSON as numbers (default) or as strings"                        \
    }

#define EXD_BYTES_FLAG                                                                             \
    {                                                                                              \
        .name = "bytes", .value = "auto|base64",                                                   \
        .help = "Write strings in JSON as text if they are UTF-8 (default), or always in base64"   \
    }

/* Prints each on standard error. */
void exd_print_notes(const exd_note *notes);

/* Sets those of the flags that a query has too: --on-error, --max-errors, --int64 and so on. */
EXD_MUST_CHECK exd_error *exd_read_job_flags(const exd_arguments *arguments,
                                             exd_job_options *options);

/* The record files that the operands, --split and --on-error give, with the warnings printed. Clear
 * the set after a failure too. */
EXD_MUST_CHECK exd_error *exd_resolve_operands(const exd_arguments *arguments, exd_file_set *set);
/* The same for any names. */
EXD_MUST_CHECK exd_error *exd_resolve_names(const exd_arguments *arguments,
                                            const char *const *names, size_t count,
                                            exd_search_options options, exd_file_set *set);
/* Adds the set's files, and those that --spec reads. */
EXD_MUST_CHECK exd_error *exd_list_inputs(const exd_arguments *arguments, const exd_file_set *set,
                                          exd_inputs *inputs);
/* exd_spec_infer(), with the flags for decoding, its progress shown and the notes printed. */
EXD_MUST_CHECK exd_error *exd_infer_with_progress(const exd_arguments *arguments,
                                                  const exd_file_set *set, exd_file_list files,
                                                  bool may_drop_keys, exd_spec *spec,
                                                  exd_unread *unread);
/* exd_spec_load(), with --signature and the flags for decoding, and with the notes printed. */
EXD_MUST_CHECK exd_error *exd_load_spec(const exd_arguments *arguments, const char *path,
                                        exd_spec *spec);

/* The plan that --spec names, or NULL if the flag is not given. */
EXD_MUST_CHECK exd_error *exd_load_given_plan(const exd_arguments *arguments, exd_plan **out);
/* Reads the rules that --schema and --environment give, if they are given. */
EXD_MUST_CHECK exd_error *exd_load_given_rules(const exd_arguments *arguments, exd_rules *rules);
/* Fails if --environment is given without --schema. */
EXD_MUST_CHECK exd_error *exd_check_environment_flag(const exd_arguments *arguments);

#endif
