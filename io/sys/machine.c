#include "io/sys/machine.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/size.h"
#include "io/sys/cgroup.h"

static const exd_cgroup_paths own_groups = {.memberships = "/proc/self/cgroup",
                                            .mount = "/sys/fs/cgroup"};

/* Reading the quota takes dozens of system calls, and each loader or scan asks for it. It seldom
 * changes, so an answer serves for a second. */
static size_t core_quota(void) {
    static atomic_size_t quota;
    static atomic_int_least64_t expiry;
    const int64_t now = exd_now();
    if (now >= expiry) {
        quota = exd_cgroup_cores(own_groups);
        expiry = now + EXD_NS_PER_SECOND;
    }
    return quota;
}

size_t exd_machine_cores(void) {
    cpu_set_t allowed;
    const long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : sysconf(_SC_NPROCESSORS_ONLN);
    return exd_size_min(core_quota(), cores > 1 ? (size_t)cores : 1);
}

size_t exd_machine_memory(void) {
    return exd_size_min(exd_cgroup_memory(own_groups),
                        (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE));
}

size_t exd_machine_threads(void) {
    struct rlimit limit;
    return exd_size_min(exd_cgroup_threads(own_groups),
                        getrlimit(RLIMIT_NPROC, &limit) == 0 ? limit.rlim_cur : SIZE_MAX);
}

size_t exd_machine_raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return SIZE_MAX;
    const struct rlimit raised = {.rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}
