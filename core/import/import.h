/* Specs from whatever holds one: a JSON spec, a SavedModel, MetaGraphDef or GraphDef, a TFMD
 * schema (each binary or text), or a TFDS features.json. */
#ifndef EXD_IMPORT_IMPORT_H
#define EXD_IMPORT_IMPORT_H

#include <tfmd_schema.pb-c.h>

#include "import/common/importer.h"

/* The size of a binary or text protobuf, which is protobuf's own limit. */
#define EXD_MAX_MODEL_BYTES ((size_t)INT32_MAX)

typedef struct exd_import_options {
    const char *signature; /* Of a model, or the name of a parse node. NULL for the default. */
    size_t max_json_bytes;
    exd_decoding_choice decoding;
    exd_gaps *gaps; /* For a caller that can read the records to fill them. May be NULL. */
} exd_import_options;

/* Recognises the source by its content, and reads a valid spec into an empty one. The spec's notes
 * say what was left out or chosen. A source that is none of the above is
 * EXD_UNSUPPORTED_MEDIA_TYPE. Clear the spec after a failure too. */
EXD_MUST_CHECK exd_error *exd_spec_import(exd_spec *spec, exd_span source,
                                          exd_import_options options);

/* Unpacks a source that must be a TFMD schema into the importer's scratch, and notes the unknown
 * fields of a text. */
EXD_MUST_CHECK exd_error *exd_schema_unpack(exd_importer *importer, exd_span source,
                                            const Tfmd__Schema **out);

#endif
