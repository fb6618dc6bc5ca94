#include "io/resolve/glob.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

#include "io/fs/path.h"
#include "io/resolve/folder.h"

static const char wildcards[] = "*?[";

/* Each pair of braces multiplies the patterns that are tried. */
enum { MAX_BRACES = 32, MAX_ALTERNATIVES = 10000 };

typedef struct glob_search {
    exd_search *search;
    exd_file_array matches;
    const char *side_file; /* One that matched, and was left out. */
    size_t alternatives;   /* How many the braces have given. */
} glob_search;

/* One of the names between a pattern's slashes. */
typedef struct part {
    const char *text;
    const struct part *next;
    bool is_folder; /* A slash follows it. */
} part;

static const char *first_wildcard(const char *path) {
    if (*exd_path_query(path)) return NULL;
    return strpbrk(exd_path_after_authority(path), wildcards);
}

bool exd_has_wildcard(const char *path) {
    return first_wildcard(path) != NULL;
}

/* The "{" of the first pair of braces that has no other inside, or NULL. */
static const char *innermost_brace(const char *path) {
    if (*exd_path_query(path)) return NULL;
    const char *open = NULL;
    for (const char *at = exd_path_after_authority(path); *at; at++) {
        if (*at == '{') open = at;
        if (*at == '}' && open) return open;
    }
    return NULL;
}

bool exd_is_pattern(const char *path) {
    return exd_has_wildcard(path) || innermost_brace(path);
}

static bool split_parts(exd_arena *arena, const char *text, const part **link) {
    while (*text) {
        const size_t size = strcspn(text, "/");
        const exd_span copy = exd_arena_copy(arena, (exd_span){(const uint8_t *)text, size});
        part *next = exd_arena_alloc(arena, 1, sizeof *next);
        if (!copy.data || !next) return false;
        *next = (part){.text = (const char *)copy.data, .is_folder = text[size] == '/'};
        *link = next;
        link = &next->next;
        text += size + strspn(text + size, "/");
    }
    return true;
}

static exd_error *match_below(glob_search *self, const exd_file *folder, const part *wanted,
                              size_t depth);

/* Goes on from an entry that `wanted` has matched, to `rest`. */
static exd_error *follow(glob_search *self, const char *folder, const exd_folder_entry *entry,
                         const part *wanted, const part *rest, size_t depth) {
    const exd_file file = exd_search_entry(self->search, folder, entry);
    if (!file.path) return exd_error_out_of_memory();
    if (exd_is_side_file(entry)) {
        if (!wanted->is_folder) self->side_file = file.path;
        return NULL;
    }
    if (file.status.kind == EXD_NO_FILE) return exd_search_broken_link(self->search, file.path);
    if (wanted->is_folder && file.status.kind != EXD_FOLDER) return NULL;
    return match_below(self, &file, rest, depth + 1);
}

static exd_error *match_plain(glob_search *self, const char *folder, const part *wanted,
                              size_t depth) {
    const char *path = exd_path_join(self->search->arena, folder, wanted->text);
    if (!path) return exd_error_out_of_memory();
    exd_file file;
    exd_error *error = exd_lookups_file(self->search->lookups, path, &file);
    if (error || file.status.kind == EXD_NO_FILE) return error;
    const exd_folder_entry entry = {.name = wanted->text, .status = file.status};
    return follow(self, folder, &entry, wanted, wanted->next, depth);
}

static exd_error *match_listed(glob_search *self, const char *folder, const exd_listing *listing,
                               const part *wanted, size_t depth) {
    const exd_folder_entry *exact = exd_listing_find(listing, wanted->text);
    if (exact) return follow(self, folder, exact, wanted, wanted->next, depth);
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < listing->count; i++) {
        const exd_folder_entry *entry = &listing->entries[i];
        if (fnmatch(wanted->text, entry->name, 0) == 0 &&
            !exd_is_ignored(listing, entry, wanted->text))
            error = follow(self, folder, entry, wanted, wanted->next, depth);
    }
    return error;
}

static bool is_any_folders(const part *wanted) {
    return strcmp(wanted->text, "**") == 0;
}

/* What follows "**" may match here, or below any folder that is not ignored. */
static exd_error *match_any_folders(glob_search *self, const char *folder,
                                    const exd_listing *listing, const part *wanted, size_t depth) {
    exd_error *error = match_listed(self, folder, listing, wanted->next, depth);
    for (size_t i = 0; !error && i < listing->count; i++) {
        if (!exd_is_ignored(listing, &listing->entries[i], wanted->text))
            error = follow(self, folder, &listing->entries[i], wanted, wanted, depth);
    }
    return error;
}

static exd_error *match_below(glob_search *self, const exd_file *folder, const part *wanted,
                              size_t depth) {
    /* A folder stands for all that is below it, so a "**" at the end adds nothing. */
    while (wanted && is_any_folders(wanted) && (!wanted->next || is_any_folders(wanted->next)))
        wanted = wanted->next;
    if (!wanted) return exd_array_push(&self->matches, *folder) ? NULL : exd_error_out_of_memory();
    bool is_new;
    exd_error *error = exd_search_enter(self->search, folder, wanted, depth, &is_new);
    if (error || !is_new) return error;
    if (!strpbrk(wanted->text, wildcards)) return match_plain(self, folder->path, wanted, depth);

    exd_listing listing = {0};
    error = exd_lookups_listing(self->search->lookups, folder->path, &listing);
    if (!error) {
        error = (is_any_folders(wanted) ? match_any_folders : match_listed)(
            self, folder->path, &listing, wanted, depth);
    }
    exd_listing_clear(&listing);
    return error;
}

static exd_error *match_whole_path(glob_search *self, const char *path) {
    exd_file file;
    exd_error *error = exd_search_stat(self->search, exd_span_of(path), &file);
    return error || file.status.kind == EXD_NO_FILE ? error : match_below(self, &file, NULL, 0);
}

/* Starts from the last folder before any wildcard. Braces are ordinary characters here. */
static exd_error *find_matches(glob_search *self, const char *pattern) {
    const char *start = first_wildcard(pattern);
    if (!start) return match_whole_path(self, pattern);
    while (start > pattern && start[-1] != '/') start--;
    const exd_span fixed = {(const uint8_t *)pattern, (size_t)(start - pattern)};
    const part *parts = NULL;
    if (!split_parts(self->search->arena, start, &parts)) return exd_error_out_of_memory();
    exd_file top;
    exd_error *error =
        exd_search_stat(self->search, fixed.size > 0 ? fixed : exd_span_of("."), &top);
    if (fixed.size == 0) top.path = ""; /* So that no match starts with "./". */
    return error || top.status.kind != EXD_FOLDER ? error : match_below(self, &top, parts, 0);
}

static exd_error *match_alternative(glob_search *self, const char *pattern) {
    const size_t before = exd_array_count(&self->matches);
    exd_error *error = exd_cancel_poll(exd_cancel_of(self->search->io));
    if (!error) error = find_matches(self, pattern);
    if (error || exd_array_count(&self->matches) > before) return error;
    return exd_search_warn(self->search, "no file matches %s", exd_path_text(pattern).text);
}

/* Tries each pattern that the braces stand for. `depth` pairs have been replaced already. */
static exd_error *expand_braces(glob_search *self, const char *pattern, size_t depth) {
    const char *open = innermost_brace(pattern);
    if (depth > MAX_BRACES || (!open && ++self->alternatives > MAX_ALTERNATIVES)) {
        return exd_error_new(EXD_LIMIT_EXCEEDED,
                             "a pattern may have up to %d pairs of braces, which give up to %d "
                             "alternatives; use a wildcard",
                             MAX_BRACES, MAX_ALTERNATIVES);
    }
    if (!open) return match_alternative(self, pattern);

    const char *close = strchr(open, '}');
    exd_error *error = NULL;
    for (const char *word = open + 1; !error && word <= close;) {
        const size_t word_size = strcspn(word, ",}");
        char expanded[PATH_MAX];
        const int size = snprintf(expanded, sizeof expanded, "%.*s%.*s%s", (int)(open - pattern),
                                  pattern, (int)word_size, word, close + 1);
        if ((size_t)size >= sizeof expanded)
            return exd_error_new(EXD_INVALID_REQUEST, "%s is too long a pattern",
                                 exd_path_text(pattern).text);
        error = expand_braces(self, expanded, depth + 1);
        word += word_size + 1;
    }
    return error;
}

static exd_error *refuse_no_match(const glob_search *self, const char *pattern) {
    if (!self->side_file) {
        return exd_error_new(EXD_INTERNAL, "cannot read %s: no file matches the pattern",
                             exd_path_text(pattern).text);
    }
    return exd_error_new(EXD_INTERNAL,
                         "cannot read %s: no file matches the pattern but side files, such as %s",
                         exd_path_text(pattern).text, exd_path_text(self->side_file).text);
}

exd_error *exd_search_pattern(exd_search *search, const char *pattern) {
    glob_search self = {.search = search};
    exd_error *error = find_matches(&self, pattern);
    /* Names that have the braces themselves come first. */
    if (!error && exd_array_count(&self.matches) == 0 && innermost_brace(pattern))
        error = expand_braces(&self, pattern, 0);
    if (!error && exd_array_count(&self.matches) == 0) error = refuse_no_match(&self, pattern);
    exd_sort_files(&self.matches);
    const exd_file *files = self.matches.items;
    for (size_t i = 0; !error && i < exd_array_count(&self.matches); i++) {
        error = files[i].status.kind == EXD_FOLDER ? exd_search_folder(search, &files[i])
                                                   : exd_search_add(search, files[i]);
    }
    exd_array_clear(&self.matches);
    return error;
}
