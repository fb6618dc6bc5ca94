#include "io/fs/listing.h"

#include <stdlib.h>

static exd_error *add_entry(void *context, const char *name, exd_file_status status) {
    exd_listing *listing = context;
    if (name[0] == '\0') return NULL; /* The object that marks a folder in a bucket. */
    const exd_span copy = exd_arena_copy(&listing->arena, exd_span_of(name));
    const exd_folder_entry entry = {.name = (const char *)copy.data, .status = status};
    if (!entry.name || !exd_array_push(&listing->storage, entry)) return exd_error_out_of_memory();
    return NULL;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const exd_folder_entry *)a)->name, ((const exd_folder_entry *)b)->name);
}

exd_error *exd_listing_read_on(exd_listing *listing, const exd_fs *fs, const char *folder,
                               size_t limit) {
    exd_error *error = fs->list(fs->self, folder[0] ? folder : ".", limit, add_entry, listing);
    if (error || exd_array_count(&listing->storage) == 0) return error;
    listing->count = exd_array_count(&listing->storage);
    qsort(listing->storage.items, listing->count, sizeof *listing->entries, compare_names);
    listing->entries = listing->storage.items;
    return NULL;
}

exd_error *exd_listing_read(exd_listing *listing, const exd_io_context *io, const char *folder) {
    exd_error *error = exd_cancel_poll(exd_cancel_of(io));
    return error ? error : exd_listing_read_on(listing, exd_fs_for(io, folder), folder, SIZE_MAX);
}

const exd_folder_entry *exd_listing_find(const exd_listing *listing, const char *name) {
    if (listing->count == 0) return NULL;
    return bsearch(&(exd_folder_entry){.name = name}, listing->entries, listing->count,
                   sizeof *listing->entries, compare_names);
}

void exd_listing_clear(exd_listing *listing) {
    exd_array_clear(&listing->storage);
    exd_arena_clear(&listing->arena);
    *listing = (exd_listing){0};
}
