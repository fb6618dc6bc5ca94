/* Numbers distinct byte strings in order of arrival. The hash has a random seed, so nobody can
 * choose keys that collide. Start with {.account = account}. */
#ifndef EXD_BASE_KEYSET_H
#define EXD_BASE_KEYSET_H

#include "base/budget.h"
#include "base/compiler.h"
#include "base/size.h"
#include "base/span.h"

#define EXD_NO_KEY SIZE_MAX

typedef struct exd_keyset {
    exd_account *account;
    exd_block table;
    size_t capacity;
    size_t count;
} exd_keyset;

/* The key's number, or EXD_NO_KEY. */
size_t exd_keyset_find(const exd_keyset *set, exd_span key);
/* The key's number, which is the former `count` if it is new; EXD_NO_KEY if memory is refused.
 * The set borrows the key's bytes. */
size_t exd_keyset_add(exd_keyset *set, exd_span key);
void exd_keyset_clear(exd_keyset *set);

/* Compares word by word, since keys are too short for memcmp() to be worth a call. */
static EXD_INLINE bool exd_key_equal(exd_span a, exd_span b) {
    if (a.size != b.size) return false;
    if (a.size < 4) {
        const size_t middle = a.size / 2, last = a.size - 1;
        return a.size == 0 || !((a.data[0] ^ b.data[0]) | (a.data[middle] ^ b.data[middle]) |
                                (a.data[last] ^ b.data[last]));
    }
    if (a.size < 8) {
        return !((exd_load32(a.data) ^ exd_load32(b.data)) |
                 (exd_load32(a.data + a.size - 4) ^ exd_load32(b.data + a.size - 4)));
    }
    const size_t last = a.size - 8, second = exd_size_min(8, last);
    uint64_t difference = (exd_load64(a.data) ^ exd_load64(b.data)) |
                          (exd_load64(a.data + second) ^ exd_load64(b.data + second)) |
                          (exd_load64(a.data + last) ^ exd_load64(b.data + last));
    for (size_t at = 16; at < last; at += 8)
        difference |= exd_load64(a.data + at) ^ exd_load64(b.data + at);
    return difference == 0;
}

/* The set's hash. It differs from one process to the next. */
uint64_t exd_hash(exd_span bytes);
/* A hash that is the same in every process. Input could be chosen to collide in it, so it must not
 * index a table. */
uint64_t exd_fixed_hash(exd_span bytes);
/* A hash like that for each of many values of any size. Each has 8 readable bytes in front of it,
 * as in a record. */
void exd_hash_values(const exd_span *values, size_t count, uint64_t *hashes);

#endif
