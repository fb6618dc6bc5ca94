/* What the importers share. */
#ifndef EXD_IMPORT_COMMON_IMPORTER_H
#define EXD_IMPORT_COMMON_IMPORTER_H

#include "base/size.h"
#include "base/text.h"
#include "spec/spec.h"
#include "spec/values_builder.h"

/* A few bytes of a source can stand for any number of values, so their total has a limit. */
#define EXD_MAX_EXPANDED_BYTES (64 * EXD_MIB)

/* Which stored values a spec that is imported or inferred turns back into what they stand for. */
typedef enum exd_decoding_level {
    EXD_DECODE_DECLARED, /* The features of a TFDS dataset. */
    EXD_DECODE_ALL, /* Those, or serialized tensors in records. No other source may be given. */
    EXD_DECODE_NOTHING,
} exd_decoding_level;

typedef struct exd_decoding_choice {
    exd_decoding_level level;
    bool has_images; /* At any level, those of a fixed size, in a TFDS dataset or in records. */
} exd_decoding_choice;

/* Audio that is declared as samples. TFDS 4.8 declares it so even if it stores the files. */
typedef struct exd_audio_gap {
    const struct exd_audio_gap *next;
    size_t feature;       /* Its index in the spec. */
    exd_feature as_files; /* It takes that feature's place if the records hold strings. */
} exd_audio_gap;

/* What the features of a TFDS dataset leave for its records to say. Start with {0}. */
typedef struct exd_gaps {
    bool has_unknown_keys;              /* A feature is stored in a way of its own. */
    const struct exd_image_gap *images; /* They lie in the spec's arena. */
    const exd_audio_gap *audio;         /* So do these. */
} exd_gaps;

static inline bool exd_has_gaps(const exd_gaps *gaps) {
    return gaps->has_unknown_keys || gaps->images || gaps->audio;
}

typedef struct exd_importer {
    exd_spec *spec;
    exd_arena scratch; /* Lives until the import ends. */
    exd_decoding_choice decoding;
    exd_gaps *gaps; /* NULL if no records will be read. */
    exd_note *last_note;
    size_t expanded_bytes;
} exd_importer;

static inline exd_error *exd_importer_refusal(const exd_importer *importer) {
    return exd_account_error(importer->scratch.account);
}

/* Adds to the spec's notes. Users' text enters a note only through exd_quote(). */
EXD_MUST_CHECK EXD_PRINTF(2, 3) exd_error *exd_importer_note(exd_importer *importer,
                                                             const char *format, ...);

/* Counts `bytes` against EXD_MAX_EXPANDED_BYTES. */
EXD_MUST_CHECK exd_error *exd_importer_expand(exd_importer *importer, size_t bytes);

/* Adds a string, or the bytes of a number, `count` times. */
EXD_MUST_CHECK exd_error *exd_importer_repeat(exd_importer *importer, exd_values_builder *values,
                                              exd_span value, size_t count);

/* Gives a feature, whose dtype and shape are set, a default that is `value` throughout. */
EXD_MUST_CHECK exd_error *exd_importer_fill_default(exd_importer *importer, exd_feature *feature,
                                                    exd_span value);

#endif
