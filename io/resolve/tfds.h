/* The shards of a TensorFlow Datasets folder, as its dataset_info.json gives them. */
#ifndef EXD_IO_RESOLVE_TFDS_H
#define EXD_IO_RESOLVE_TFDS_H

#include "io/resolve/search.h"
#include "json/document.h"

/* Start with {0}, and clear it even after a failure. */
typedef struct exd_tfds_info {
    const char *folder; /* NULL if it is no TFDS folder. */
    const char *path;   /* Of dataset_info.json. */
    exd_json_document document;
} exd_tfds_info;

/* Reads the folder's dataset_info.json, if it has one. Other tools write files of that name too,
 * which make no TFDS folder. */
EXD_MUST_CHECK exd_error *exd_tfds_info_read(exd_tfds_info *info, exd_search *search,
                                             const char *folder, const exd_listing *listing);
void exd_tfds_info_clear(exd_tfds_info *info);

/* Adds the shards of the split that the search asks for, each with its length. */
EXD_MUST_CHECK exd_error *exd_search_tfds(exd_search *search, const exd_tfds_info *info);

/* Sets `is_shard[N]` for each path, numbered N in `paths`, that is a shard of any split. `file` is
 * the dataset_info.json of `folder`, which is spelt as those paths spell it. */
EXD_MUST_CHECK exd_error *exd_tfds_mark_shards(const exd_file *file, const char *folder,
                                               const exd_keyset *paths, bool *is_shard);

#endif
