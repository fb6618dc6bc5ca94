#include "base/cpu.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static exd_cpu best = EXD_CPU_PORTABLE;

static void detect(void) {
    const char *forced = getenv("EXAMPLED_CPU");
    if (forced && strcmp(forced, "portable") == 0) return;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt"))
        best = EXD_CPU_AVX2;
#elif defined(__aarch64__)
    best = EXD_CPU_NEON;
#endif
}

exd_cpu exd_cpu_best(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect);
    return best;
}

bool exd_cpu_has_fast_pext(exd_cpu cpu) {
    if (cpu != EXD_CPU_AVX2) return false;
#if defined(__x86_64__)
    if (__builtin_cpu_is("amd"))
        return !__builtin_cpu_is("amdfam15h") && !__builtin_cpu_is("amdfam17h");
    if (__builtin_cpu_is("intel")) return true;
#endif
    return false;
}

const char *exd_cpu_name(exd_cpu cpu) {
    switch (cpu) {
    case EXD_CPU_AVX2: return "avx2";
    case EXD_CPU_NEON: return "neon";
    case EXD_CPU_PORTABLE: break;
    }
    return "portable";
}
