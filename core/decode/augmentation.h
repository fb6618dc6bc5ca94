/* The random crops of a loader. A record's draw depends only on the seed, the epoch and the
 * record's number, so all its images share the draw, and threads, ranks and resuming do not change
 * it. */
#ifndef EXD_DECODE_AUGMENTATION_H
#define EXD_DECODE_AUGMENTATION_H

#include "base/array.h"
#include "image/crop.h"
#include "spec/spec.h"

typedef struct exd_named_crop {
    exd_span feature; /* The name, which belongs to the spec. */
    exd_random_crop crop;
} exd_named_crop;

typedef EXD_ARRAY(exd_named_crop) exd_crop_list;

/* Sets the crop for the image features of this name. The spec must outlive the list. Another name,
 * or a parameter out of range, is EXD_INVALID_REQUEST. */
EXD_MUST_CHECK exd_error *exd_crop_list_set(exd_crop_list *list, const exd_spec *spec,
                                            exd_span name, const exd_random_crop *crop);

/* It is empty if `crop_count` is 0. All of it is borrowed. */
typedef struct exd_augmentation {
    const exd_named_crop *crops;
    size_t crop_count;
    uint64_t key;           /* It stands for the seed and the epoch. */
    const int64_t *numbers; /* For each record that is decoded; outside a mix, its index. */
} exd_augmentation;

/* Returns NULL if the feature is not augmented. */
const exd_random_crop *exd_augmentation_crop(const exd_augmentation *augmentation,
                                             const exd_feature *feature);

static inline exd_prng exd_augmentation_draw(const exd_augmentation *augmentation,
                                             size_t position) {
    return (exd_prng){.state =
                          exd_mix(augmentation->key ^ (uint64_t)augmentation->numbers[position])};
}

#endif
