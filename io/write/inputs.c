#include "io/write/inputs.h"

#include <search.h>
#include <stdlib.h>

#include "io/fs/path.h"

typedef struct input {
    dev_t device;
    ino_t inode;
    exd_short_text name;
} input;

static int compare_inputs(const void *first, const void *second) {
    const input *a = first, *b = second;
    if (a->device != b->device) return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

/* A URL, or the last link of a chain such as "zip://a::file:///b.zip", may name a local file. */
static const char *local_path_of(const char *path) {
    if (!exd_path_is_url(path)) return path;
    for (const char *link; (link = strstr(path, "::"));) path = link + strlen("::");
    static const char *const schemes[] = {"file://", "local://"};
    for (size_t i = 0; i < EXD_COUNT_OF(schemes); i++)
        if (strncmp(path, schemes[i], strlen(schemes[i])) == 0) return path + strlen(schemes[i]);
    return path;
}

exd_error *exd_inputs_add(exd_inputs *inputs, const char *path) {
    struct stat status;
    if (!exd_path_stat(local_path_of(path), &status) || !S_ISREG(status.st_mode)) return NULL;
    input *added = malloc(sizeof *added);
    if (!added) return exd_error_out_of_memory();
    *added = (input){.device = status.st_dev, .inode = status.st_ino, .name = exd_path_text(path)};
    input *const *kept = tsearch(added, &inputs->tree, compare_inputs);
    if (!kept || *kept != added) free(added);
    return kept ? NULL : exd_error_out_of_memory();
}

exd_error *exd_inputs_add_set(exd_inputs *inputs, const exd_file_set *set) {
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < set->count; i++)
        error = exd_inputs_add(inputs, set->files[i].path);
    for (const exd_note *info = set->descriptions; !error && info; info = info->next)
        error = exd_inputs_add(inputs, info->text);
    return error;
}

void exd_inputs_clear(exd_inputs *inputs) {
    tdestroy(inputs->tree, free);
    inputs->tree = NULL;
}

exd_error *exd_inputs_refuse_overwrite(const exd_inputs *inputs, const struct stat *output) {
    if (!inputs) return NULL;
    const input wanted = {.device = output->st_dev, .inode = output->st_ino};
    const input *const *found = tfind(&wanted, &inputs->tree, compare_inputs);
    if (!found) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST, "the output would overwrite %s, which is an input",
                         (*found)->name.text);
}
