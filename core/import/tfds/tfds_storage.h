/* How TensorFlow Datasets lays a tensor out in an Example. */
#ifndef EXD_IMPORT_TFDS_TFDS_STORAGE_H
#define EXD_IMPORT_TFDS_TFDS_STORAGE_H

#include "import/common/images.h"

/* A tensor that is stored as the bytes of one string. */
typedef struct exd_tfds_array {
    exd_span encoding; /* "bytes" or "zlib" */
    exd_span dtype;
    size_t rank;
    const int64_t *shape; /* -1 is unknown. */
} exd_tfds_array;

/* A tensor, with the sequences that enclose it. */
typedef struct exd_tfds_tensor {
    exd_span key;
    exd_span dtype;              /* As NumPy names it. */
    bool is_optional;            /* Records may lack it. */
    const exd_tfds_array *array; /* What each string holds, or NULL. */
    const exd_image_form *image; /* The same. */
    size_t sequence_rank;
    size_t rank;
    int64_t shape[EXD_MAX_RANK]; /* The sequences' lengths come first. -1 is unknown. */
} exd_tfds_tensor;

/* Adds the feature that reads the tensor to the spec. */
EXD_MUST_CHECK exd_error *exd_tfds_add(exd_importer *importer, const exd_tfds_tensor *tensor);

/* Notes a feature whose keys only the records can give. */
EXD_MUST_CHECK exd_error *exd_tfds_add_unknown(exd_importer *importer, exd_span key,
                                               const char *reason);

/* Replaces `*key` with "KEY/NAME", or with the name alone if its `data` is NULL. */
EXD_MUST_CHECK exd_error *exd_tfds_extend_key(exd_importer *importer, exd_span *key, exd_span name);

#endif
