/* How often each integer or string comes. Up to EXD_EXACT_VALUES distinct ones, all are counted.
 *
 * Beyond that it is the summary of Misra and Gries (1982), which drops half of its counters at a
 * time, as in Anderson and others (2017). A count is then never too high, and is too low by at
 * most 1 / 5000 of the total. A value that was never dropped keeps its exact count.
 *
 * A *sample* is the same summary, six times as large, in which each occurrence earns its value a
 * credit of 1 / u, where u is the value's hash as a fraction. It so keeps the values whose count /
 * u is greatest, which is the priority sample of Duffield, Lund and Thorup (2007): a value's chance
 * is in proportion to its count, however rare it is. All samples use the same u, so two of them
 * tend to keep the same values. A sample holds ids only. */
#ifndef EXD_STATS_FREQUENCIES_H
#define EXD_STATS_FREQUENCIES_H

#include "base/array.h"
#include "base/random.h"

enum { EXD_EXACT_VALUES = 10000, EXD_KEPT_STRING_BYTES = 256 };
enum { EXD_MAX_SORTED = 4096 };
enum { EXD_TOP_VALUES = 20 }; /* At least this many counters outlast a drop. */

/* Of integers or of strings. After a false result, exd_account_error() says why. */
typedef struct exd_frequencies {
    uint64_t total;
    bool is_sample;
    double lost_credit; /* The most that drops have taken from any one value. */

    EXD_ARRAY(struct exd_frequency_counter) counters;
    /* For each counter, where its string is in `text`. */
    EXD_ARRAY(struct exd_kept_string) strings;
    exd_buffer text;
    /* Finds a counter by its id. While it is empty, the counters are sorted. */
    EXD_ARRAY(uint16_t) table;
    uint64_t salt;      /* Of its hash. */
    exd_block distinct; /* An exd_distinct of all the values, once any has been dropped. */
} exd_frequencies;

void exd_frequencies_init(exd_frequencies *frequencies, exd_account *account);
void exd_frequencies_init_sample(exd_frequencies *sample, exd_account *account);
/* Takes 1 to EXD_MAX_SORTED integers. */
EXD_MUST_CHECK bool exd_frequencies_add_sorted(exd_frequencies *frequencies, const int64_t *ints,
                                               size_t count);
/* Each string has 8 readable bytes in front of it, as in a record. */
EXD_MUST_CHECK bool exd_frequencies_add_strings(exd_frequencies *frequencies,
                                                const exd_span *strings, size_t count);
/* A sample takes another sample, or a summary that is exact. No other summary takes a sample. */
EXD_MUST_CHECK bool exd_frequencies_merge(exd_frequencies *frequencies,
                                          const exd_frequencies *other);
void exd_frequencies_clear(exd_frequencies *frequencies);

typedef struct exd_frequency {
    int64_t id; /* The integer; or the string's hash, by which strings are told apart. */
    uint64_t count;
    exd_span start; /* Of a string: all of it, or up to EXD_KEPT_STRING_BYTES. */
    size_t size;    /* Of the whole string. */
} exd_frequency;

static inline bool exd_frequencies_are_exact(const exd_frequencies *frequencies) {
    return frequencies->lost_credit == 0;
}

/* The credit that one occurrence earns in a sample: 1 / u, in sixteenths. */
static inline double exd_sample_credit(int64_t id) {
    return 0x1p36 / ((double)(uint32_t)exd_mix((uint64_t)id) + 1);
}

enum { EXD_MIN_SAMPLE_CREDIT = 16 };

/* The values that have a count are numbered from 0. */
size_t exd_frequencies_size(const exd_frequencies *frequencies);
exd_frequency exd_frequencies_at(const exd_frequencies *frequencies, size_t number);
/* 0 if it has none. Ids are the same in every summary. */
uint64_t exd_frequencies_count_of(const exd_frequencies *frequencies, int64_t id);
uint64_t exd_frequencies_distinct(const exd_frequencies *frequencies);
/* Writes up to `most`, the most frequent first and then the least value, and returns how many. */
size_t exd_frequencies_top(const exd_frequencies *frequencies, size_t most, exd_frequency *out);

#endif
