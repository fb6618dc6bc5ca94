/* The open files of a dataset, and what is known of their records. These are numbered from 0
 * through all the files. A dataset and all its views share one set.
 *
 * It takes no lock, so fork() cannot catch it holding one. What it learns after opening is
 * published whole, and threads that race do that work twice. */
#ifndef EXD_IO_READ_SHARD_SET_H
#define EXD_IO_READ_SHARD_SET_H

#include "io/read/block_cache.h"
#include "io/read/count.h"
#include "io/read/sequential.h"

/* One of the files. Any thread may read it. */
typedef struct exd_shard {
    const exd_file *file;
    exd_file_format format;
    const exd_file *index_file; /* Its path is NULL if there is none. */
    atomic_bool is_index_verified;
    exd_file_handle handle;
    _Atomic(exd_record_count *) scan; /* NULL until exd_shard_set_scan() has made it. */
} exd_shard;

typedef struct exd_shard_set {
    exd_file_set files;
    exd_shard *shards;           /* One for each file. */
    const exd_shard *unseekable; /* The first that can only be read forward, or NULL. */
    /* Every count is taken from dataset_info.json, since some file would have to be downloaded to
     * count it. The same goes for that file's index. */
    bool has_declared_counts;
    exd_block_cache blocks; /* The key of each is the number of its first record in the set. */

    /* The rest is private. */
    atomic_size_t references;
    char *folder; /* The working folder when the files were named. */
    exd_fs local_fs;
    exd_io_context io;
    exd_file *index_files; /* One for each file. */
    _Atomic(uint64_t *) firsts;
    atomic_uint_least64_t fingerprint;
} exd_shard_set;

/* What `io` points to outlives the set. Relative paths keep their meaning after chdir(). */
EXD_MUST_CHECK exd_error *exd_shard_set_open(const exd_io_context *io, const char *const *names,
                                             size_t count, exd_search_options options,
                                             exd_shard_set **out);
exd_shard_set *exd_shard_set_retain(exd_shard_set *set);
/* Drops a reference. It accepts NULL. */
void exd_shard_set_free(exd_shard_set *set);

/* What counting a shard has found, with its index if every shard is seekable. The first call does
 * the work, and the result lives as long as the set. */
EXD_MUST_CHECK exd_error *exd_shard_set_scan(exd_shard_set *set, size_t number,
                                             const exd_record_count **out);
/* The same for every shard, in parallel. Each one's `scan` is then set. */
EXD_MUST_CHECK exd_error *exd_shard_set_scan_all(exd_shard_set *set);

/* Which records are in which shard. It lives as long as the set. */
typedef struct exd_record_map {
    size_t shard_count;
    const uint64_t *firsts; /* Each shard's first record, and then the count of all. */
} exd_record_map;

/* The first call scans every shard, unless their counts are declared. */
EXD_MUST_CHECK exd_error *exd_shard_set_map(exd_shard_set *set, exd_record_map *out);

static inline uint64_t exd_record_map_total(exd_record_map map) {
    return map.firsts[map.shard_count];
}

static inline uint64_t exd_record_map_count(exd_record_map map, size_t shard) {
    return map.firsts[shard + 1] - map.firsts[shard];
}

/* The shard that holds a record below the total. */
size_t exd_record_map_find(exd_record_map map, uint64_t record);

/* The damage of a record that TFDS or an index counts, but its shard lacks. A damaged region counts
 * as one record however many it held, so the others are reported at the shard's end. */
exd_error *exd_shard_lost_record(const exd_shard *shard, uint64_t record);

/* What reading costs, on the costliest of the shards' file systems. */
bool exd_shard_set_has_cheap_reads(const exd_shard_set *set);
size_t exd_shard_set_block_bytes(const exd_shard_set *set);
/* Whether reading by index would first have to download some shard. */
bool exd_shard_set_needs_download(const exd_shard_set *set);
/* As exd_block_index_is_coarse(), of any shard. All have been scanned. */
bool exd_shard_set_is_coarse(const exd_shard_set *set);
/* As they are stored. The set has been mapped. */
uint64_t exd_shard_set_mean_record_bytes(const exd_shard_set *set);

/* The hash of the shards' fingerprints, in order. It scans every shard. */
EXD_MUST_CHECK exd_error *exd_shard_set_fingerprint(exd_shard_set *set, uint64_t *out);

#endif
