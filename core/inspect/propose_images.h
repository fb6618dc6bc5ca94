/* Decodes the images that have one size in all the records of a finished profile, which has read
 * at least their headers. The spec's notes say why any others stay bytes. */
#ifndef EXD_INSPECT_PROPOSE_IMAGES_H
#define EXD_INSPECT_PROPOSE_IMAGES_H

#include "import/common/importer.h"
#include "inspect/profile.h"

/* For the features from `first` on, which the profile has proposed. */
EXD_MUST_CHECK exd_error *exd_propose_images(const exd_profile *profile, size_t first,
                                             exd_spec *spec);

/* For the images that a TFDS dataset declares. They keep what is declared of their form. */
EXD_MUST_CHECK exd_error *exd_fill_image_gaps(const exd_profile *profile, const exd_gaps *gaps,
                                              exd_spec *spec);
/* Whether all those images stay bytes, whatever records may follow the profile's. */
bool exd_image_gaps_stay_open(const exd_profile *profile, const exd_gaps *gaps,
                              const exd_spec *spec);

#endif
