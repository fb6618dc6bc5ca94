/* Which kernels this machine runs. */
#ifndef EXD_BASE_CPU_H
#define EXD_BASE_CPU_H

#include <stdbool.h>

typedef enum exd_cpu { EXD_CPU_PORTABLE, EXD_CPU_AVX2, EXD_CPU_NEON } exd_cpu;

/* The best that the machine supports, or the portable one if EXAMPLED_CPU=portable. */
exd_cpu exd_cpu_best(void);
/* AMD had the instruction before Zen 3, but slower than the code that it replaces. */
bool exd_cpu_has_fast_pext(exd_cpu cpu);
const char *exd_cpu_name(exd_cpu cpu);

/* Marks a function that may only be called for EXD_CPU_AVX2. */
#define EXD_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

#endif
