/* libexampled-io: reads TFRecord and ArrayRecord files by index or by epoch, and decodes them.
 *
 * It holds all of libexampled too, so a program links just this one. Unlike that library, it opens
 * files and starts threads. It never prints, exits or writes a file. After a failure, any `*out`
 * that would be a pointer is NULL. */
#ifndef EXAMPLED_READER_H
#define EXAMPLED_READER_H

#include <exampled/exampled.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct exd_dataset exd_dataset; /* Counted; share it between threads, and across fork(). */
typedef struct exd_loader exd_loader;   /* An order and a position in it; one thread at a time. */
typedef struct exd_epoch exd_epoch;     /* One pass of a loader, on that loader's thread. */

/* The file at fault, in which exd_error_record() then counts; NULL if there is none. */
EXD_API const char *exd_error_file(const exd_error *error);
/* Where the record's header lies in the inflated file, or -1. */
EXD_API int64_t exd_error_offset(const exd_error *error);

/* Compiles the spec of a JSON spec, a model, a schema, a TFDS dataset or record files. A TFDS
 * dataset's features get the types and shapes that its features.json declares. `signature` may be
 * NULL. */
EXD_API EXD_MUST_CHECK exd_error *exd_plan_load(const char *path, const char *signature,
                                                exd_plan **out);

/* ---- Datasets: the records of some files, counted from 0. A damaged region counts as one. ---- */

/* Each name is a file, a folder, a pattern or NAME@SHARDS. `split` may be NULL. It chooses
 * among those of a TFDS folder, or takes a slice such as "train[:80%]" or "[-100:]". A missing
 * shard is an error; a pattern or a list may name a part. */
EXD_API EXD_MUST_CHECK exd_error *exd_dataset_open(const char *const *names, size_t count,
                                                   const char *split, exd_dataset **out);
/* Drops the caller's reference. Loaders hold their own. */
EXD_API void exd_dataset_free(exd_dataset *dataset);
/* Each is NULL past the last. A warning is about the names: for example, that they give only a part
 * of a set of shards. */
EXD_API const char *exd_dataset_file(const exd_dataset *dataset, size_t index);
EXD_API const char *exd_dataset_warning(const exd_dataset *dataset, size_t index);

/* The first call that needs the count reads through the files that have no index. */
EXD_API EXD_MUST_CHECK exd_error *exd_dataset_count(exd_dataset *dataset, int64_t *out);

/* These two refuse a dataset that has a compressed TFRecord file. An index out of range is
 * EXD_INVALID_REQUEST. */

/* A record's bytes, whatever message they are. The caller frees `*out` with free(). */
EXD_API EXD_MUST_CHECK exd_error *exd_dataset_read(exd_dataset *dataset, int64_t index,
                                                   uint8_t **out, size_t *size);
/* As exd_decode(), of the records at these indices. */
EXD_API EXD_MUST_CHECK exd_error *exd_dataset_decode(exd_dataset *dataset, exd_decoder *decoder,
                                                     const int64_t *indices, size_t count,
                                                     exd_batch **out);
/* Each row's index in the dataset; NULL for a batch that came from none. */
EXD_API const int64_t *exd_batch_indices(const exd_batch *batch);

/* Each row's dataset, by its position in a mix; NULL for a batch that came from no mix. */
EXD_API const int32_t *exd_batch_sources(const exd_batch *batch);

/* ---- Views: datasets of some of another's records. They hold their own reference to it. ---- */

/* The records at these indices, in this order. The indices are copied, and may repeat. */
EXD_API EXD_MUST_CHECK exd_error *exd_dataset_select(exd_dataset *dataset, const int64_t *indices,
                                                     size_t count, exd_dataset **out);
/* The same for the `count` indices that go from `start` in steps of `step`. */
EXD_API EXD_MUST_CHECK exd_error *exd_dataset_select_range(exd_dataset *dataset, int64_t start,
                                                           int64_t step, size_t count,
                                                           exd_dataset **out);
/* Divides the records at random among `count` datasets, which it puts in `out`. The fractions add
 * up to 1. The result depends only on them, the seed and the number of records. */
EXD_API EXD_MUST_CHECK exd_error *exd_dataset_split(exd_dataset *dataset, const double *fractions,
                                                    size_t count, int64_t seed, exd_dataset **out);

/* ---- Loaders ---- */

/* A shuffle is new for each epoch. */
typedef enum exd_shuffle_mode {
    EXD_SHUFFLE_NONE = 0,
    /* FULL if every file is local and seekable, and otherwise BLOCKS. */
    EXD_SHUFFLE_AUTO = 1,
    /* A permutation of all the records. It needs seekable files. */
    EXD_SHUFFLE_FULL = 2,
    /* Stripes of neighbouring records are permuted, interleaved, and passed through a buffer. */
    EXD_SHUFFLE_BLOCKS = 3,
} exd_shuffle_mode;

typedef enum exd_loader_option {
    /* An exd_shuffle_mode. Default EXD_SHUFFLE_NONE. */
    EXD_LOADER_SHUFFLE = 1,
    EXD_LOADER_SEED = 2,
    /* Each step is divided among WORLD_SIZE loaders, and this one gets slice RANK. The defaults are
       rank 0 and a size of 1. */
    EXD_LOADER_RANK = 3,
    EXD_LOADER_WORLD_SIZE = 4,
    /* 1 drops a last step that is not full. Default 0: it is shared out evenly. */
    EXD_LOADER_DROP_REMAINDER = 5,
    /* The threads that read and decode ahead; with 0, the caller does.
     * Default: the cores allowed, up to 4. */
    EXD_LOADER_THREADS = 6,
    /* The most records in the buffer of a block shuffle. Default 10,000. */
    EXD_LOADER_SHUFFLE_BUFFER = 7,
    /* Default 0. Setting it makes the next pass read that epoch. Setting another epoch than the
       current one forgets the position. */
    EXD_LOADER_EPOCH = 8,
    /* The stripes that a block shuffle reads at once. Default 16. */
    EXD_LOADER_INTERLEAVE = 9,
    /* The most bytes in its buffer. Default 256 MiB. */
    EXD_LOADER_SHUFFLE_BUFFER_BYTES = 10,
} exd_loader_option;

/* It takes the decoder's plan and present options; EXD_OPTION_MAX_ERRORS counts over an epoch. A
 * `batch_size` of 0 streams the files in order, in batches of a size that suits the records. */
EXD_API EXD_MUST_CHECK exd_error *exd_loader_new(exd_dataset *dataset, const exd_decoder *decoder,
                                                 size_t batch_size, exd_loader **out);
/* A loader of several datasets, which give its records in proportion to their weights. An epoch has
 * `records` records, or with 0 as many as the datasets together. A dataset gives all its records
 * before it repeats one, across epochs too. */
EXD_API EXD_MUST_CHECK exd_error *exd_loader_new_mix(exd_dataset *const *datasets,
                                                     const double *weights, size_t count,
                                                     int64_t records, const exd_decoder *decoder,
                                                     size_t batch_size, exd_loader **out);
/* Free its epochs first. */
EXD_API void exd_loader_free(exd_loader *loader);
/* An unknown option or a value out of range is EXD_INVALID_REQUEST. */
EXD_API EXD_MUST_CHECK exd_error *exd_loader_set(exd_loader *loader, exd_loader_option option,
                                                 int64_t value);
/* -1 for an unknown option. */
EXD_API int64_t exd_loader_get(const exd_loader *loader, exd_loader_option option);
/* From the next pass on, the image feature `name` gives a random box of each image, in place of its
 * "resize". The box's share of the image, and its width over its height, lie within these bounds.
 * With `flips`, half of the boxes are mirrored. The draw depends only on the seed, the epoch and
 * the record's index. Another name, or a bound out of range, is EXD_INVALID_REQUEST. */
EXD_API EXD_MUST_CHECK exd_error *exd_loader_augment(exd_loader *loader, const char *name,
                                                     double min_area, double max_area,
                                                     double min_ratio, double max_ratio,
                                                     bool flips);
/* Whether the options agree. `*warning` is NULL unless some rank must get an empty batch. */
EXD_API EXD_MUST_CHECK exd_error *exd_loader_check(exd_loader *loader, const char **warning);
/* The batches in a whole epoch, which are as many for every rank. */
EXD_API EXD_MUST_CHECK exd_error *exd_loader_step_count(exd_loader *loader, int64_t *out);

/* The position after the last batch that was handed over, as JSON that is the same on every rank.
 * It is valid until the next call. */
EXD_API EXD_MUST_CHECK exd_error *exd_loader_save(exd_loader *loader, exd_span *out);
/* Has the next pass start at that position, or with the next epoch if the saved pass had ended. A
 * state of other records, or of the files in another order, is EXD_INVALID_REQUEST. */
EXD_API EXD_MUST_CHECK exd_error *exd_loader_restore(exd_loader *loader, exd_span json);

/* Starts a pass over the next epoch. The epoch stays if it was set or restored since the last pass
 * began, or if that pass was left after at most one batch. A pass cannot go on in a child of
 * fork(), but can be freed there. */
EXD_API EXD_MUST_CHECK exd_error *exd_epoch_start(exd_loader *loader, exd_epoch **out);
/* The next batch, which the caller frees, or NULL after the last. After a failure, every call
 * fails in the same way. A whole pass that skips records and keeps none fails at its end. */
EXD_API EXD_MUST_CHECK exd_error *exd_epoch_next(exd_epoch *epoch, exd_batch **out);
/* What the pass leaves out, as exd_coverage_warning() has it. A key that seems misspelt is listed
 * from the first batches on, and the rest after the last batch of a whole pass. */
EXD_API const char *exd_epoch_warning(const exd_epoch *epoch, size_t index);
EXD_API void exd_epoch_free(exd_epoch *epoch);

#ifdef __cplusplus
}
#endif

#endif
