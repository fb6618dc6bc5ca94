/* The GCC and Clang extensions that the code relies on. */
#ifndef EXD_BASE_COMPILER_H
#define EXD_BASE_COMPILER_H

#define EXD_INLINE inline __attribute__((always_inline))
#define EXD_NOINLINE __attribute__((noinline))
#define EXD_COLD __attribute__((cold, noinline))
#define EXD_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define EXD_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define EXD_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define EXD_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(void *) == 8,
               "exampled needs a 64-bit little-endian machine");

#endif
