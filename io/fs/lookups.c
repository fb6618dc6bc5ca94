#include "io/fs/lookups.h"

#include "io/fs/path.h"
#include "io/sys/parallel.h"

/* The statuses of many files in one folder are taken from its listing. That costs more than it
 * saves if the folder is far larger, so such a listing has a limit. */
enum { FEWEST_TO_LIST = 16, ENTRIES_WORTH_A_STAT = 64 };

/* One question to a file system, and its answer. */
typedef struct exd_lookup {
    const exd_fs *fs;
    const char *path;
    bool is_listing, is_noted, is_answered;
    size_t limit;              /* Of a listing. SIZE_MAX if the listing itself is wanted. */
    size_t noted_statuses;     /* Of a listing: how many of its files this round has noted. */
    struct exd_lookup *folder; /* Of a status: the listing that would tell it, or NULL. */

    exd_error *error;
    exd_file_status status;
    exd_listing listing;
} lookup;

/* ---- The tables ---- */

static exd_span without_end_slashes(exd_span path) {
    while (path.size > 0 && path.data[path.size - 1] == '/') path.size--;
    return path;
}

/* The lookup of the path, which is made if it is new. NULL if memory is refused. */
static lookup *lookup_of(exd_lookups *self, const exd_fs *fs, exd_span path, bool is_listing) {
    exd_lookup_table *table = is_listing ? &self->listings : &self->statuses;
    const size_t key_size = is_listing ? without_end_slashes(path).size : path.size;
    const size_t number = exd_keyset_find(&table->paths, (exd_span){path.data, key_size});
    if (number != EXD_NO_KEY) return table->lookups.items[number];

    const uint8_t *copy = exd_arena_copy(&self->arena, path).data;
    lookup *made = exd_arena_alloc(&self->arena, 1, sizeof *made);
    if (!copy || !made || !exd_array_reserve(&table->lookups, 1) ||
        exd_keyset_add(&table->paths, (exd_span){copy, key_size}) == EXD_NO_KEY)
        return NULL;
    *made = (lookup){.fs = fs, .path = (const char *)copy, .is_listing = is_listing};
    return exd_array_push(&table->lookups, made) ? made : NULL;
}

static void forget_answer(lookup *answered) {
    exd_error_free(answered->error);
    exd_listing_clear(&answered->listing);
    answered->error = NULL;
    answered->is_answered = false;
}

static void clear_table(exd_lookup_table *table) {
    for (size_t i = 0; i < exd_array_count(&table->lookups); i++)
        forget_answer(table->lookups.items[i]);
    exd_array_clear(&table->lookups);
    exd_keyset_clear(&table->paths);
}

void exd_lookups_clear(exd_lookups *lookups) {
    clear_table(&lookups->statuses);
    clear_table(&lookups->listings);
    exd_array_clear(&lookups->noted);
    exd_arena_clear(&lookups->arena);
    *lookups = (exd_lookups){0};
}

/* ---- In a round ---- */

static exd_error *note(exd_lookups *self, lookup *wanted) {
    self->miss_count++;
    if (wanted->is_noted) return NULL;
    if (!exd_array_push(&self->noted, wanted)) return exd_error_out_of_memory();
    wanted->is_noted = true;
    if (wanted->folder) wanted->folder->noted_statuses++;
    return NULL;
}

/* Whether the path is a plain name in a folder. A query, for one, is in no listing. */
static bool may_be_listed(const char *path) {
    const char *name = exd_path_last_part(path);
    return name > exd_path_after_authority(path) && name[0] != '\0' && !strchr(name, '?') &&
           !*exd_path_query(path) && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

/* A web server's page of links need not show every file, so it cannot tell that one is absent. */
static bool find_in_listing(const lookup *folder, const char *path, exd_file_status *out) {
    if (!folder || !folder->is_answered || folder->error) return false;
    const exd_folder_entry *entry = exd_listing_find(&folder->listing, exd_path_last_part(path));
    if (entry) *out = entry->status;
    return entry || !exd_path_is_web(path);
}

exd_error *exd_lookups_file(exd_lookups *lookups, const char *path, exd_file *out) {
    const exd_fs *fs = exd_fs_for(lookups->io, path);
    if (fs->has_cheap_reads) return exd_file_at(lookups->io, path, out);
    *out = (exd_file){.fs = fs, .path = path, .expected_records = -1};

    lookup *folder = NULL;
    if (may_be_listed(path)) {
        const size_t size = (size_t)(exd_path_last_part(path) - path);
        folder = lookup_of(lookups, fs, (exd_span){(const uint8_t *)path, size}, true);
        if (!folder) return exd_error_out_of_memory();
    }
    if (find_in_listing(folder, path, &out->status)) return NULL;

    lookup *wanted = lookup_of(lookups, fs, exd_span_of(path), false);
    if (!wanted) return exd_error_out_of_memory();
    wanted->folder = exd_path_is_web(path) ? NULL : folder;
    if (!wanted->is_answered) return note(lookups, wanted);
    out->status = wanted->status;
    return wanted->error ? exd_error_copy(wanted->error) : NULL;
}

exd_error *exd_lookups_listing(exd_lookups *lookups, const char *folder, exd_listing *out) {
    const exd_fs *fs = exd_fs_for(lookups->io, folder);
    if (fs->has_cheap_reads) return exd_listing_read(out, lookups->io, folder);
    lookup *wanted = lookup_of(lookups, fs, exd_span_of(folder), true);
    if (!wanted) return exd_error_out_of_memory();
    if (wanted->error && wanted->limit < SIZE_MAX) forget_answer(wanted);
    wanted->limit = SIZE_MAX;
    if (!wanted->is_answered) return note(lookups, wanted);
    *out = (exd_listing){.count = wanted->listing.count, .entries = wanted->listing.entries};
    return wanted->error ? exd_error_copy(wanted->error) : NULL;
}

/* ---- Between rounds ---- */

static bool is_worth_listing(const lookup *folder) {
    return folder && !folder->is_answered &&
           (folder->is_noted || folder->noted_statuses >= FEWEST_TO_LIST);
}

/* Puts a folder's listing in the place of its files' statuses. If the listing fails, the next round
 * notes them again. */
static void prefer_listings(exd_lookups *self) {
    lookup **noted = self->noted.items;
    size_t kept = 0;
    for (size_t i = 0; i < exd_array_count(&self->noted); i++) {
        lookup *folder = noted[i]->folder;
        if (!is_worth_listing(folder)) {
            noted[kept++] = noted[i];
            continue;
        }
        noted[i]->is_noted = false;
        if (folder->is_noted) continue;
        folder->is_noted = true;
        folder->limit = exd_size_mul(folder->noted_statuses, ENTRIES_WORTH_A_STAT);
        noted[kept++] = folder;
    }
    exd_array_set_count(&self->noted, kept);
}

/* A failure is an answer too, which only the next round can judge. But it ends the asking, since
 * the rest may well fail as slowly. A lookup that was cancelled for that stays unanswered. */
static exd_error *ask(void *context, size_t number) {
    lookup *wanted = ((exd_lookups *)context)->noted.items[number];
    const exd_fs *fs = wanted->fs;
    exd_error *error = wanted->is_listing
                           ? exd_listing_read_on(&wanted->listing, fs, wanted->path, wanted->limit)
                           : fs->stat(fs->self, wanted->path, &wanted->status);
    exd_error *cancellation = exd_cancel_poll((exd_cancel){0});
    if (error && cancellation) {
        forget_answer(wanted);
    } else {
        wanted->is_answered = true;
        wanted->error = error ? exd_error_copy(error) : NULL;
    }
    return exd_error_first(error, cancellation);
}

static exd_error *ask_noted(exd_lookups *self) {
    prefer_listings(self);
    const size_t count = exd_array_count(&self->noted);
    exd_error *error = exd_parallel_run((exd_parallel_loop){
        .count = count,
        .threads = self->noted.items[0]->fs->calls_at_once,
        .context = self,
        .run = ask,
        .cancel = exd_cancel_of(self->io),
    });
    bool has_failure = false;
    for (size_t i = 0; i < count; i++) {
        lookup *asked = self->noted.items[i];
        has_failure |= asked->error != NULL;
        asked->is_noted = false;
        asked->noted_statuses = 0;
        if (asked->folder) asked->folder->noted_statuses = 0;
    }
    exd_array_set_count(&self->noted, 0);
    if (!has_failure) return error;
    exd_error_free(error);
    return exd_cancel_poll(exd_cancel_of(self->io));
}

exd_error *exd_lookups_run(exd_lookups *lookups, exd_error *(*round)(void *context),
                           void *context) {
    for (;;) {
        lookups->miss_count = 0;
        exd_error *error = round(context);
        if (exd_array_count(&lookups->noted) == 0) return error;
        exd_error_free(error);
        error = ask_noted(lookups);
        if (error) return error;
    }
}
