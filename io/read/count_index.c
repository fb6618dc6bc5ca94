#include "io/read/count_index.h"

#include <inttypes.h>
#include <stdio.h>

#include "io/fs/path.h"
#include "io/read/sequential.h"
#include "json/document.h"

enum { FORMAT_VERSION = 1, FINGERPRINT_WORDS = 5 };

/* That is the index of a file of about 1 TB, once inflated. */
#define MAX_INDEX_BYTES (32 * EXD_MIB)
/* An extent ends once it has 1 MiB, and no record takes less than a byte. */
#define MAX_EXTENT_RECORDS (INT64_C(1) << 20)

/* ---- Writing ---- */

exd_error *exd_count_index_write(const exd_file *file, const exd_record_count *count,
                                 exd_buffer *out) {
    const exd_fingerprint *print = &count->fingerprint;
    char text[192];
    int size =
        snprintf(text, sizeof text,
                 "{\"version\":%d,\"file_bytes\":%" PRIu64 ",\"fingerprint\":[%" PRIu64 ",%" PRIu64
                 ",%" PRIu32 ",%" PRIu32 ",%" PRIu32 "],\"extents\":[",
                 FORMAT_VERSION, file->status.size, print->sizes >> 32, print->sizes & UINT32_MAX,
                 print->checksums[0], print->checksums[1], print->checksums[2]);
    bool is_written = exd_buffer_append(out, text, (size_t)size);
    for (size_t i = 0; is_written && i < exd_array_count(&count->extents); i++) {
        const exd_extent extent = count->extents.items[i];
        size = snprintf(text, sizeof text, "%s[%" PRIu64 ",%" PRIu64 "]", i > 0 ? "," : "",
                        extent.end, extent.bytes);
        is_written = exd_buffer_append(out, text, (size_t)size);
    }
    return is_written && exd_buffer_append(out, "]}\n", 3) ? NULL : exd_error_out_of_memory();
}

/* ---- Reading ---- */

static exd_error *read_extents(const json_t *extents, exd_record_count *out) {
    for (size_t i = 0; i < json_array_size(extents); i++) {
        const json_int_t begin = (json_int_t)out->total;
        json_int_t end, bytes;
        if (json_unpack(json_array_get(extents, i), "[II!]", &end, &bytes) != 0 || end <= begin ||
            end - begin > MAX_EXTENT_RECORDS || bytes < 0 || bytes > UINT32_MAX)
            return exd_error_new(EXD_CORRUPT_FILE, "its extent %zu is not possible", i);
        out->total = out->good = (uint64_t)end;
        if (!exd_array_push(&out->extents,
                            (exd_extent){.end = out->total, .bytes = (uint64_t)bytes}))
            return exd_error_out_of_memory();
    }
    return NULL;
}

/* Leaves `out` as it is if the index is of a later version, or of another size of file. */
static exd_error *read_document(json_t *root, const exd_file *file, exd_record_count *out) {
    if (json_integer_value(json_object_get(root, "version")) > FORMAT_VERSION) return NULL;
    json_int_t file_bytes, words[FINGERPRINT_WORDS];
    json_t *extents;
    if (json_unpack(root, "{sIs[IIIII!]so}", "file_bytes", &file_bytes, "fingerprint", &words[0],
                    &words[1], &words[2], &words[3], &words[4], "extents", &extents) != 0 ||
        !json_is_array(extents))
        return exd_error_new(EXD_CORRUPT_FILE, "it lacks members that an index has");
    if ((uint64_t)file_bytes != file->status.size) return NULL;
    out->fingerprint = (exd_fingerprint){
        .sizes = (uint64_t)words[0] << 32 | (uint32_t)words[1],
        .checksums = {(uint32_t)words[2], (uint32_t)words[3], (uint32_t)words[4]}};
    out->needs_verifying = true;
    return read_extents(extents, out);
}

static exd_error *load(const exd_file *file, const exd_file *index_file, exd_record_count *out) {
    exd_buffer text = {0};
    exd_json_document document = {0};
    exd_error *error = exd_file_read_all(index_file, MAX_INDEX_BYTES, &text);
    if (!error) error = exd_json_document_load(&document, exd_buffer_span(&text));
    if (!error) error = read_document(document.root, file, out);
    exd_json_document_clear(&document);
    exd_buffer_clear(&text);
    if (!error || (error->code != EXD_INVALID_SPEC && error->code != EXD_CORRUPT_FILE))
        return exd_error_wrap(error, "%s", exd_path_text(index_file->path).text);
    return exd_error_first(
        exd_error_new(EXD_CORRUPT_FILE,
                      "the index %s is damaged: %s; \"exampled index\" writes a new one",
                      exd_quote_path(index_file->path).text, error->message),
        error);
}

exd_error *exd_count_by_index(const exd_file *file, const exd_file *index_file,
                              const exd_count_options *options, exd_record_count *out) {
    *out = (exd_record_count){0};
    const bool is_current =
        index_file->path && index_file->status.modified_ns >= file->status.modified_ns;
    exd_error *error = is_current ? load(file, index_file, out) : NULL;
    if (error) return error;
    return out->needs_verifying ? exd_check_record_count(file, out->total)
                                : exd_count_sequential(file, options, out);
}
