/* The flags that several commands take, and what --spec, --signature and --split name. */
#ifndef EXD_CLI_SPEC_FLAGS_H
#define EXD_CLI_SPEC_FLAGS_H

#include "cli/command.h"
#include "io/spec/scan.h"
#include "io/write/inputs.h"
#include "job/job.h"
#include "validate/rules.h"

#define EXD_SIGNATURE_FLAG                                                                         \
    { "signature", "NAME", "The signature to take the spec from, if a SavedModel has several" }

#define EXD_SPLIT_FLAG                                                                             \
    { "split", "NAME", "The split of a TFDS folder, or a slice: train[:80%], [-1000:]" }

#define EXD_DECODE_FLAG                                                                            \
    { "decode", NULL, "Decode the serialized tensors that the records hold" }

#define EXD_NO_DECODE_FLAG                                                                         \
    { "no_decode", NULL, "Give a TFDS dataset's values as stored, not in its own types and shapes" }

#define EXD_ENVIRONMENT_FLAG                                                                       \
    { "environment", "NAME", "Expect only the features of this environment of the schema" }

#define EXD_BASELINE_FLAG                                                                          \
    { "baseline", "FILE", "Measure drift from these records; may be repeated" }

#define EXD_IMAGES_FLAG                                                                            \
    { "images", NULL, "Decode the JPEG and PNG images whose size is fixed" }

#define EXD_LIMIT_FLAG                                                                             \
    { "limit", "N", "Read only the first N records" }

#define EXD_RECORD_OUTPUT_FLAG                                                                     \
    { "output", "OUT", "Write to this file or these shards, which appear only when complete" }

#define EXD_INT64_FLAG                                                                             \
    { "int64", "number|string", "How JSON spells integers (default: number)" }

#define EXD_BYTES_FLAG                                                                             \
    { "bytes", "auto|base64", "How JSON spells strings (default: auto, text where it can)" }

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
