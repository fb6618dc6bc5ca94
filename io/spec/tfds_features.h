/* The features.json that describes some record files. */
#ifndef EXD_IO_SPEC_TFDS_FEATURES_H
#define EXD_IO_SPEC_TFDS_FEATURES_H

#include "io/resolve/resolve.h"

/* The limit on a JSON spec in a file. It is four times the daemon's default for a request, since
 * the file is the user's own. */
enum { EXD_MAX_OWN_SPEC_BYTES = 64 << 20 };

/* Start with {0}, and clear the arena even after a failure. */
typedef struct exd_tfds_features {
    exd_file file; /* Its path is NULL if no features.json describes all the files. */
    /* If one describes only the files before it, the first file that it does not describe. */
    const char *other_path;
    exd_arena arena;
} exd_tfds_features;

/* A features.json describes the shards that the dataset_info.json beside it names, however the set
 * came by them. Shards of several folders are described if their features are equal. No folder is
 * listed, and no record is read. */
EXD_MUST_CHECK exd_error *exd_find_tfds_features(const exd_file_set *set, exd_tfds_features *out);

#endif
