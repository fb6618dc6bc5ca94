#include "io/sys/cgroup.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "base/size.h"

/* The first two words of a file. One that is absent or no number, as "max" and "-1" are, is 0. */
typedef struct numbers {
    size_t first, second;
} numbers;

static size_t number_in(const char *word) {
    const long long number = strtoll(word, NULL, 10);
    return number > 0 ? (size_t)number : 0;
}

static numbers read_numbers(const char *folder, const char *name) {
    char path[PATH_MAX], words[2][32] = {"", ""};
    const bool fits = snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path;
    FILE *file = fits ? fopen(path, "re") : NULL;
    if (!file) return (numbers){0};
    const bool has_word = fscanf(file, "%31s %31s", words[0], words[1]) > 0;
    fclose(file);
    return has_word ? (numbers){number_in(words[0]), number_in(words[1])} : (numbers){0};
}

static size_t read_limit(const char *folder, const char *name) {
    const size_t limit = read_numbers(folder, name).first;
    return limit ? limit : SIZE_MAX;
}

/* These try the file of cgroup v2, then those of v1. */

static size_t memory_limit(const char *folder) {
    /* Past memory.high a process is not killed, but all but stopped. */
    return exd_size_min(
        exd_size_min(read_limit(folder, "memory.max"), read_limit(folder, "memory.high")),
        read_limit(folder, "memory.limit_in_bytes"));
}

static size_t thread_limit(const char *folder) {
    return read_limit(folder, "pids.max");
}

static size_t core_limit(const char *folder) {
    const numbers both = read_numbers(folder, "cpu.max");
    size_t quota = both.first, period = both.second;
    if (!period) quota = read_numbers(folder, "cpu.cfs_quota_us").first;
    if (!period && quota) period = read_numbers(folder, "cpu.cfs_period_us").first;
    return quota && period ? (quota + period - 1) / period : SIZE_MAX;
}

/* The tree that cpu and cpuacct share is mounted under either order of their names. */
static size_t limit_of_group(const char *mount, const char *controllers, const char *path,
                             size_t (*limit_in)(const char *folder)) {
    const bool is_pair =
        strcmp(controllers, "cpu,cpuacct") == 0 || strcmp(controllers, "cpuacct,cpu") == 0;
    const char *const trees[] = {controllers, "cpu,cpuacct", "cpuacct,cpu", "cpu"};
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < (is_pair ? EXD_COUNT_OF(trees) : 1); i++) {
        char folder[2 * PATH_MAX];
        snprintf(folder, sizeof folder, "%s/%s%s", mount, trees[i], path);
        least = exd_size_min(least, limit_in(folder));
    }
    return least;
}

/* A group of v2 lists no controllers, and may have any. */
static bool has_controller(const char *controllers, const char *wanted) {
    char listed[PATH_MAX + 2], word[32];
    snprintf(listed, sizeof listed, ",%s,", controllers);
    snprintf(word, sizeof word, ",%s,", wanted);
    return *controllers == '\0' || strstr(listed, word);
}

/* The least limit on each of our groups and on their parents. Without a cgroup namespace, a
 * container finds its own group at the root of the mount, which the walk up also reaches. */
static size_t least_limit(exd_cgroup_paths paths, const char *controller,
                          size_t (*limit_in)(const char *folder)) {
    size_t least = SIZE_MAX;
    FILE *groups = fopen(paths.memberships, "re");
    if (!groups) return least;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, groups)) { /* ID:CONTROLLERS:PATH */
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *path = strsep(&rest, "\n");
        if (!path || !has_controller(controllers, controller)) continue;
        if (strcmp(path, "/") == 0) *path = '\0';
        for (;;) {
            least = exd_size_min(least, limit_of_group(paths.mount, controllers, path, limit_in));
            char *slash = strrchr(path, '/');
            if (!slash) break;
            *slash = '\0';
        }
    }
    fclose(groups);
    return least;
}

size_t exd_cgroup_cores(exd_cgroup_paths paths) {
    return least_limit(paths, "cpu", core_limit);
}

size_t exd_cgroup_memory(exd_cgroup_paths paths) {
    return least_limit(paths, "memory", memory_limit);
}

size_t exd_cgroup_threads(exd_cgroup_paths paths) {
    return least_limit(paths, "pids", thread_limit);
}
