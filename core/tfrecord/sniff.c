#include "tfrecord/sniff.h"

#include "base/text.h"
#include "tfrecord/frame.h"
#include "tfrecord/unsupported.h"
#include "wire/field.h"

static const struct {
    exd_span bytes;
    const char *hint;
} signatures[] = {
    {EXD_BYTES("version https://git-lfs"), "a Git LFS pointer; fetch the file with git lfs pull"},
    {EXD_BYTES("PAR1"), "a Parquet file"},
    {EXD_BYTES("ARROW1"), "an Arrow file"},
    {EXD_BYTES("Obj\1"), "an Avro file"},
    {EXD_BYTES("\x93NUMPY"), "a NumPy file"},
    {EXD_BYTES("\x89HDF"), "an HDF5 file"},
    {EXD_BYTES("\x89PNG"), "a PNG image"},
    {EXD_BYTES("\xff\xd8\xff"), "a JPEG image"},
    {EXD_BYTES("\x78\x9c"), "a zlib stream that is damaged at its start"},
    {EXD_BYTES("features {"), "an Example in text format; serialize it first"},
    {EXD_BYTES("```"), "Markdown; remove the ``` lines"},
    {EXD_BYTES("// "), "text with a comment, which JSON does not allow"},
    {EXD_BYTES("/*"), "text with a comment, which JSON does not allow"},
};

static const exd_span utf16_starts[] = {EXD_BYTES("\xff\xfe"), EXD_BYTES("\xfe\xff"),
                                        EXD_BYTES("{\0\"\0"),  EXD_BYTES("{\0\n\0"),
                                        EXD_BYTES("{\0\r\0"),  EXD_BYTES("\0{\0")};

static bool is_plain(exd_span head) {
    uint64_t length;
    return exd_starts_with_frame_header(head) || exd_repair_frame_header(head, &length);
}

exd_compression exd_tfrecord_compression(exd_span head) {
    if (is_plain(head)) return EXD_UNCOMPRESSED;
    const exd_compression compression = exd_compression_of(head);
    return compression != EXD_UNCOMPRESSED ? compression : exd_snappy_stream_of(head);
}

bool exd_looks_like_tfrecord(exd_span head) {
    return head.size == 0 || is_plain(head) || exd_tfrecord_compression(head) != EXD_UNCOMPRESSED;
}

static bool is_utf16(exd_span head) {
    for (size_t i = 0; i < EXD_COUNT_OF(utf16_starts); i++)
        if (exd_span_starts_with(head, utf16_starts[i])) return true;
    return false;
}

/* After any byte-order mark and white space; 0 if there is none. */
static uint8_t first_character(exd_span text) {
    text = exd_without_byte_order_mark(text);
    while (text.size > 0 && exd_is_one_of(text.data[0], " \t\r\n")) exd_span_advance(&text, 1);
    return text.size > 0 ? text.data[0] : 0;
}

/* Splits off the field with this tag, or as much of it as the head holds. */
static bool take_field(exd_span *message, uint32_t number, exd_span *field) {
    exd_span rest = *message;
    uint64_t tag, size;
    if (exd_take_varint(&rest, &tag) != EXD_WIRE_OK || tag != (number << 3 | EXD_WIRE_DELIMITED) ||
        exd_take_varint(&rest, &size) != EXD_WIRE_OK) {
        return false;
    }
    *field = exd_span_take(&rest, exd_size_min(size, rest.size));
    *message = rest;
    return true;
}

/* Goes by the first map entry: a key that starts like text, then a value. */
bool exd_looks_like_example(exd_span head) {
    exd_span map, entry, key, value;
    return (take_field(&head, 1, &map) || take_field(&head, 2, &map)) &&
           take_field(&map, 1, &entry) && take_field(&entry, 1, &key) && key.size > 0 &&
           key.data[0] >= ' ' && take_field(&entry, 2, &value) && entry.size == 0;
}

bool exd_looks_like_proto_request(exd_span head) {
    exd_span record;
    return take_field(&head, 1, &record) && exd_looks_like_example(record);
}

/* A frame or a protobuf field whose length is 123 also starts like an object. */
bool exd_looks_like_json(exd_span head) {
    return first_character(head) == '{' && !is_utf16(head) && !exd_starts_with_frame_header(head) &&
           !exd_looks_like_example(head) && !exd_looks_like_proto_request(head);
}

static size_t count_of(exd_span text, const char *set) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++) count += exd_is_one_of(text.data[i], set);
    return count;
}

static bool is_base64(exd_span text) {
    size_t capitals = count_of(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    size_t small = count_of(text, "abcdefghijklmnopqrstuvwxyz");
    return text.size >= 12 && capitals > 0 && small > 0 &&
           capitals + small + count_of(text, "0123456789+/-_=\r\n") == text.size;
}

static const char *hint_of_text(exd_span text) {
    uint8_t first = first_character(text);
    if (first == '[') return "a JSON list; a request is an object, as in {\"serialized\": [...]}";
    if (first == '<') return "HTML or XML, such as an error page saved in place of a download";
    if (first == '\'') return "text that has kept the shell's single quotes";
    if (first == '@') return "a file name; curl sends the file for --data-binary @FILE";
    if (is_base64(text))
        return "base64 text; decode it, or send it in JSON as {\"serialized\": [\"...\"]}";
    size_t lines = count_of(text, "\n");
    return lines > 0 && count_of(text, ",;\t") >= lines ? "CSV or similar text" : "plain text";
}

static const char *hint_of_signature(exd_span head) {
    for (size_t i = 0; i < EXD_COUNT_OF(signatures); i++) {
        if (exd_span_starts_with(head, signatures[i].bytes)) return signatures[i].hint;
    }
    return NULL;
}

/* Only for a request's body is there advice about headers. */
static const char *hint_of(exd_span head, bool is_body) {
    head.size = exd_size_min(head.size, EXD_SNIFF_SIZE);
    if (head.size == 0) return NULL;
    if (exd_starts_with_frame_header(head))
        return is_body ? "a TFRecord file, whose Content-Type is application/x-tfrecord"
                       : "a TFRecord file";
    if (exd_compression_of(head) != EXD_UNCOMPRESSED) {
        return is_body ? "gzip, zlib or zstd data; a TFRecord file may be compressed once, and any "
                         "other request needs Content-Encoding: gzip, deflate or zstd"
                       : "gzip, zlib or zstd data; a TFRecord file may be compressed only once";
    }
    const char *packing = exd_unsupported_format_of(head);
    if (packing) return packing;
    if (exd_looks_like_example(head))
        return "one bare Example; put it in a TFRecord file, or in a request's \"serialized\"";
    if (exd_looks_like_proto_request(head))
        return is_body ? "a protobuf request, whose Content-Type is application/x-protobuf"
                       : "a protobuf request";
    if (exd_looks_like_json(head))
        return is_body ? "JSON, whose Content-Type is application/json" : "JSON";
    if (is_utf16(head)) return "UTF-16 text; save it as UTF-8";
    const char *hint = hint_of_signature(head);
    if (hint) return hint;
    return exd_has_controls(head) ? NULL : hint_of_text(head);
}

const char *exd_looks_like(exd_span head) {
    return hint_of(head, false);
}

const char *exd_body_looks_like(exd_span head) {
    return hint_of(head, true);
}
