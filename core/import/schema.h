/* Specs from TensorFlow Metadata schemas, by the rules that TFX uses to parse records. */
#ifndef EXD_IMPORT_SCHEMA_H
#define EXD_IMPORT_SCHEMA_H

#include <tfmd_schema.pb-c.h>

#include "import/importer.h"

EXD_MUST_CHECK exd_error *exd_import_schema(exd_importer *importer, const Tfmd__Schema *schema);

#endif
