#include "data/array_codec.h"

#include <inttypes.h>

#include "base/repeat.h"
#include "base/size.h"
#include "codec/inflate_zlib.h"
#include "image/image.h"
#include "wire/put.h"
#include "wire/tensor_proto.h"

/* ---- What the codecs share ---- */

static bool needs_cast(const exd_unpacking *self) {
    return self->encoding->dtype != self->to || self->to == EXD_BOOL;
}

EXD_COLD static bool fail_bytes_left(exd_converter *converter, const char *verb, size_t size) {
    exd_converter_fail(converter, EXD_LIMIT_EXCEEDED, "%s %s", verb, exd_bytes_text(size).text);
    converter->is_out_of_bytes = true;
    return false;
}

/* Takes the size of `count` numbers of the result from the converter's `bytes_left`. */
static bool spend(const exd_unpacking *self, size_t count) {
    exd_converter *converter = self->converter;
    const size_t size = exd_size_mul(count, exd_dtype_width(self->to));
    if (size > converter->bytes_left) return fail_bytes_left(converter, "decodes to", size);
    converter->bytes_left -= size;
    converter->work_bytes += size;
    return true;
}

static EXD_INLINE void swap_each(exd_span bytes, size_t width, uint8_t *out) {
    for (size_t at = 0; at < bytes.size; at += width) {
        uint64_t number = 0;
        memcpy(&number, bytes.data + at, width);
        number = __builtin_bswap64(number) >> (64 - 8 * width);
        memcpy(out + at, &number, width);
    }
}

/* `out` is where the bytes are, or apart from them. */
static void copy_numbers(const exd_encoding *encoding, exd_span bytes, uint8_t *out) {
    switch (encoding->is_big_endian ? exd_dtype_width(encoding->dtype) : 1) {
    case 2: swap_each(bytes, 2, out); break;
    case 4: swap_each(bytes, 4, out); break;
    case 8: swap_each(bytes, 8, out); break;
    default:
        if (out != bytes.data) memcpy(out, bytes.data, bytes.size);
    }
}

bool exd_unpacking_append(const exd_unpacking *self, exd_span bytes) {
    const exd_encoding *encoding = self->encoding;
    exd_converter *converter = self->converter;
    exd_cast_source numbers = {.dtype = encoding->dtype,
                               .data = bytes.data,
                               .count = bytes.size / exd_dtype_width(encoding->dtype)};
    if (numbers.count == 0) return true;
    if (!spend(self, numbers.count)) return false;
    if (!needs_cast(self)) {
        if (!exd_converter_reserve(converter, self->out, bytes.size)) return false;
        copy_numbers(encoding, bytes, exd_buffer_end(self->out));
        self->out->size += bytes.size;
        return true;
    }
    if (encoding->is_big_endian) {
        if (!exd_converter_reserve(converter, &converter->staging, bytes.size)) return false;
        copy_numbers(encoding, bytes, converter->staging.data);
        numbers.data = converter->staging.data;
    }
    return exd_append_cast(converter, numbers, self->to, self->out);
}

void exd_packer_clear(exd_packer *packer) {
    if (packer->deflater) exd_account_refund(packer->bytes.account, exd_deflater_footprint());
    exd_deflater_free(packer->deflater);
    packer->deflater = NULL;
    exd_buffer_clear(&packer->bytes);
}

static exd_error *append(exd_packer *packer, exd_span bytes) {
    if (exd_buffer_append(&packer->bytes, bytes.data, bytes.size)) return NULL;
    return exd_account_error(packer->bytes.account);
}

/* ---- "raw": the numbers, end to end, as tf.io.decode_raw reads them ---- */

/* The bytes of an array, or of each of its rows if it is ragged. */
static size_t raw_size(const exd_encoding *encoding) {
    return exd_encoding_count(encoding) * exd_dtype_width(encoding->dtype);
}

EXD_COLD static bool fail_size(const exd_unpacking *self, const char *verb, size_t size) {
    const exd_encoding *encoding = self->encoding;
    return exd_converter_fail(
        self->converter, EXD_SHAPE_MISMATCH, "%s %s, but %s of shape %s needs %s%zu", verb,
        exd_count_text(size, "byte").text, exd_dtype_name(encoding->dtype),
        exd_shape_text(encoding->shape, encoding->rank).text,
        exd_encoding_is_ragged(encoding) ? "a multiple of " : "", raw_size(encoding));
}

static bool append_raw(const exd_unpacking *self, exd_span bytes, const char *verb) {
    const size_t size = raw_size(self->encoding);
    if (exd_encoding_is_ragged(self->encoding) ? bytes.size % size != 0 : bytes.size != size)
        return fail_size(self, verb, bytes.size);
    return exd_unpacking_append(self, bytes);
}

static bool decode_raw(const exd_unpacking *self, exd_span string) {
    return append_raw(self, string, "has");
}

static exd_error *encode_raw(exd_packer *packer, const exd_encoding *encoding, exd_span numbers) {
    (void)encoding;
    return append(packer, numbers);
}

static exd_span find_raw_numbers(exd_span string) {
    return string;
}

/* ---- "zlib": the same in a zlib stream, as tf.io.decode_compressed reads it ---- */

static size_t min_zlib_size(const exd_encoding *encoding) {
    return raw_size(encoding) / EXD_MOST_DEFLATE_RATIO + 1;
}

/* Inflates to the end of `buffer`, whose size stays as it is. `*status` stays EXD_INFLATE_RUNNING
 * if there are more than `most` bytes. Where their number is unknown, it starts again with twice
 * the capacity until they fit, so that memory follows the bytes that there really are. */
static bool inflate_within(const exd_unpacking *self, exd_span string, size_t most,
                           exd_buffer *buffer, exd_span *bytes, exd_inflate_status *status) {
    enum { TYPICAL_RATIO = 4, WORK_PER_BYTE = 4 };
    exd_converter *converter = self->converter;
    const size_t ratio =
        exd_encoding_is_ragged(self->encoding) ? TYPICAL_RATIO : EXD_MOST_DEFLATE_RATIO;
    size_t capacity =
        exd_size_max(exd_size_mul(string.size + 1, ratio), exd_buffer_available(buffer));
    for (;; capacity *= 2) {
        capacity = exd_size_min(capacity, most);
        if (!exd_converter_reserve(converter, buffer, capacity)) return false;
        bytes->data = exd_buffer_end(buffer);
        *status = exd_inflate_zlib(&converter->inflater, string,
                                   (exd_block){exd_buffer_end(buffer), capacity}, &bytes->size);
        converter->work_bytes += bytes->size * WORK_PER_BYTE;
        if (*status != EXD_INFLATE_RUNNING || capacity == most) return true;
    }
}

/* The most bytes to inflate: neither they nor their cast may pass the converter's `bytes_left`. */
static size_t inflation_limit(const exd_unpacking *self) {
    const size_t width = exd_dtype_width(self->encoding->dtype);
    const size_t count =
        self->converter->bytes_left / exd_size_max(width, exd_dtype_width(self->to));
    return exd_size_min(count * width, EXD_MAX_ZLIB_BYTES);
}

static bool decode_zlib(const exd_unpacking *self, exd_span string) {
    exd_converter *converter = self->converter;
    const size_t expected =
        exd_encoding_is_ragged(self->encoding) ? SIZE_MAX : raw_size(self->encoding);
    const size_t most = exd_size_min(expected, inflation_limit(self));
    exd_buffer *buffer = needs_cast(self) ? &converter->staging : self->out;
    exd_span bytes;
    exd_inflate_status status;
    if (!inflate_within(self, string, most, buffer, &bytes, &status)) return false;
    if (status == EXD_INFLATE_DONE) return append_raw(self, bytes, "inflates to");
    if (status == EXD_INFLATE_RUNNING) {
        if (most == expected) return fail_size(self, "inflates to more than", most);
        return fail_bytes_left(converter, "inflates to more than", most);
    }
    if (!exd_has_zlib_header(string)) {
        return exd_converter_fail(converter, EXD_MALFORMED_RECORD,
                                  "is not a zlib stream: it has %s, and no zlib header",
                                  exd_count_text(string.size, "byte").text);
    }
    return exd_converter_fail(
        converter, status == EXD_INFLATE_NO_MEMORY ? EXD_OUT_OF_MEMORY : EXD_MALFORMED_RECORD,
        "is a zlib stream that %s", exd_inflate_status_text(status));
}

static exd_error *encode_zlib(exd_packer *packer, const exd_encoding *encoding, exd_span numbers) {
    (void)encoding;
    if (!packer->deflater) {
        exd_account *account = packer->bytes.account;
        if (!exd_account_charge(account, exd_deflater_footprint()))
            return exd_account_error(account);
        packer->deflater = exd_deflater_new();
        if (!packer->deflater) {
            exd_account_refund(account, exd_deflater_footprint());
            return exd_error_out_of_memory();
        }
    }
    exd_deflate_stream stream = {.compression = EXD_ZLIB};
    exd_error *error;
    do {
        exd_span piece = exd_span_take(&numbers, exd_size_min(numbers.size, EXD_DEFLATE_MAX_PIECE));
        error = exd_deflate(packer->deflater, &stream, piece, numbers.size == 0, &piece);
        if (!error) error = append(packer, piece);
    } while (!error && numbers.size > 0);
    return error;
}

/* ---- "tensor": a TensorProto, as tf.io.parse_tensor reads it ---- */

enum { TENSOR_DTYPE = 1, TENSOR_SHAPE = 2, TENSOR_CONTENT = 4, SHAPE_DIM = 2, DIM_SIZE = 1 };

EXD_COLD static bool fail_unreadable(const exd_unpacking *self, exd_span string, const char *why) {
    return exd_converter_fail(self->converter, EXD_MALFORMED_RECORD,
                              "is not a serialized tensor (%s): %s",
                              exd_count_text(string.size, "byte").text, why);
}

EXD_COLD static bool fail_dtype(const exd_unpacking *self, uint32_t code) {
    const char *wanted = exd_dtype_name(self->encoding->dtype);
    if (!exd_dtype_numbered(code)) {
        return exd_converter_fail(self->converter, EXD_TYPE_MISMATCH,
                                  "is a tensor of DataType %" PRIu32 ", but the spec decodes %s",
                                  code, wanted);
    }
    return exd_converter_fail(self->converter, EXD_TYPE_MISMATCH,
                              "is a tensor of %s, but the spec decodes %s",
                              exd_dtype_name(exd_dtype_numbered(code)), wanted);
}

EXD_COLD static bool fail_shape(const exd_unpacking *self, const exd_tensor_proto *tensor) {
    const exd_short_text wanted = exd_shape_text(self->encoding->shape, self->encoding->rank);
    if (tensor->rank > EXD_TENSOR_KEPT_RANK) {
        return exd_converter_fail(self->converter, EXD_SHAPE_MISMATCH,
                                  "is a tensor of %zu dimensions, but the spec decodes shape %s",
                                  tensor->rank, wanted.text);
    }
    return exd_converter_fail(self->converter, EXD_SHAPE_MISMATCH,
                              "is a tensor of shape %s, but the spec decodes shape %s",
                              exd_shape_text(tensor->shape, tensor->rank).text, wanted.text);
}

static bool has_shape(const exd_tensor_proto *tensor, const exd_encoding *encoding) {
    if (tensor->rank != encoding->rank) return false;
    for (size_t i = exd_encoding_is_ragged(encoding); i < tensor->rank; i++)
        if (tensor->shape[i] != encoding->shape[i]) return false;
    return true;
}

static exd_repeated field_of(exd_dtype dtype, exd_span tensor) {
    enum { FLOAT = 5, DOUBLE = 6, INT = 7, INT64 = 10, BOOL = 11, HALF = 13, UINT32 = 16, UINT64 };
    static const uint8_t numbers[] = {
        [EXD_FLOAT] = FLOAT,  [EXD_FLOAT64] = DOUBLE, [EXD_INT8] = INT,      [EXD_INT16] = INT,
        [EXD_INT32] = INT,    [EXD_UINT8] = INT,      [EXD_UINT16] = INT,    [EXD_INT64] = INT64,
        [EXD_BOOL] = BOOL,    [EXD_FLOAT16] = HALF,   [EXD_BFLOAT16] = HALF, [EXD_UINT32] = UINT32,
        [EXD_UINT64] = UINT64};
    const exd_wire_type type = dtype == EXD_FLOAT     ? EXD_WIRE_FIXED32
                               : dtype == EXD_FLOAT64 ? EXD_WIRE_FIXED64
                                                      : EXD_WIRE_VARINT;
    return (exd_repeated){.message = tensor, .number = numbers[dtype], .type = type};
}

/* The field of a type narrower than 32 bits is of int32, and so can hold what the type cannot. */
static bool stage(exd_converter *converter, exd_dtype dtype, uint64_t value, size_t position) {
    const size_t width = exd_dtype_width(dtype);
    if (dtype == EXD_BOOL) value = value != 0;
    if (width < sizeof(int32_t)) {
        const exd_cast_source number = {
            .dtype = EXD_INT32, .data = &value, .count = 1, .position = position};
        return exd_append_cast(converter, number, exd_dtype_is_float(dtype) ? EXD_UINT16 : dtype,
                               &converter->staging);
    }
    if (!exd_converter_reserve(converter, &converter->staging, sizeof value)) return false;
    memcpy(exd_buffer_end(&converter->staging), &value, sizeof value);
    converter->staging.size += width;
    return true;
}

/* Appends the values that the field lists, of `count` at most, and counts them. */
static bool append_listed(const exd_unpacking *self, exd_span string, size_t count,
                          size_t *listed) {
    exd_converter *converter = self->converter;
    const exd_dtype dtype = self->encoding->dtype;
    exd_repeated field = field_of(dtype, string);
    bool is_staged = true;
    for (uint64_t value; is_staged && exd_repeated_next(&field, &value); ++*listed)
        is_staged = *listed >= count || stage(converter, dtype, value, *listed);
    const exd_span staged = exd_buffer_span(&converter->staging);
    converter->staging.size = 0;
    if (!is_staged) return false;
    if (field.fault) return fail_unreadable(self, string, exd_wire_fault_text(field.fault));
    if (*listed <= count) return exd_unpacking_append(self, staged);
    return exd_converter_fail(converter, EXD_MALFORMED_RECORD,
                              "is a tensor that lists %s, but its own shape has %zu",
                              exd_count_text(*listed, "value").text, count);
}

/* As in TensorFlow, the last value stands for all that follow it, and no value for zeros. */
static bool append_field(const exd_unpacking *self, exd_span string, size_t count) {
    size_t listed = 0;
    if (!append_listed(self, string, count, &listed) || !spend(self, count - listed)) return false;
    const size_t width = exd_dtype_width(self->to), size = (count - listed) * width;
    if (!exd_converter_reserve(self->converter, self->out, size)) return false;
    uint8_t *end = exd_buffer_end(self->out);
    static const uint8_t zero[EXD_MAX_DTYPE_WIDTH];
    exd_repeat(end, size, (exd_span){listed > 0 ? end - width : zero, width});
    self->out->size += size;
    return true;
}

static bool decode_tensor(const exd_unpacking *self, exd_span string) {
    const exd_encoding *encoding = self->encoding;
    exd_tensor_proto tensor;
    const exd_wire_fault fault = exd_read_tensor_proto(string, &tensor);
    if (fault) return fail_unreadable(self, string, exd_wire_fault_text(fault));
    if (tensor.dtype == 0) return fail_unreadable(self, string, "it has no dtype");
    if (!tensor.is_shape_known) return fail_unreadable(self, string, "its shape is unknown");
    if (tensor.dtype != (uint32_t)encoding->dtype) return fail_dtype(self, tensor.dtype);
    if (!has_shape(&tensor, encoding)) return fail_shape(self, &tensor);

    const size_t rows = exd_encoding_is_ragged(encoding) ? (size_t)tensor.shape[0] : 1;
    const size_t count = exd_size_mul(rows, exd_encoding_count(encoding));
    if (tensor.content.size == 0) return append_field(self, string, count);
    const size_t size = exd_size_mul(count, exd_dtype_width(encoding->dtype));
    if (tensor.content.size == size) return exd_unpacking_append(self, tensor.content);
    return exd_converter_fail(
        self->converter, EXD_MALFORMED_RECORD,
        "is a tensor with %s of content, but its own dtype and shape need %zu",
        exd_count_text(tensor.content.size, "byte").text, size);
}

/* Writes the same bytes as tf.io.serialize_tensor, which leaves out what is zero or empty. */
static exd_error *encode_tensor(exd_packer *packer, const exd_encoding *encoding,
                                exd_span numbers) {
    enum { MOST_DIM_SIZE = 3 + EXD_MAX_VARINT_SIZE };
    uint8_t shape[EXD_MAX_RANK * MOST_DIM_SIZE], head[sizeof shape + 3 * MOST_DIM_SIZE];
    uint8_t *end = shape;
    for (size_t i = 0; i < encoding->rank; i++) {
        const size_t row_size = exd_encoding_count(encoding) * exd_dtype_width(encoding->dtype);
        const size_t size =
            encoding->shape[i] < 0 ? numbers.size / row_size : (size_t)encoding->shape[i];
        end = exd_put_length(end, SHAPE_DIM, size > 0 ? 1 + exd_varint_size(size) : 0);
        if (size > 0) end = exd_put_number(end, DIM_SIZE, size);
    }
    const size_t shape_size = (size_t)(end - shape);
    end = exd_put_number(head, TENSOR_DTYPE, encoding->dtype);
    end = mempcpy(exd_put_length(end, TENSOR_SHAPE, shape_size), shape, shape_size);
    if (numbers.size > 0) end = exd_put_length(end, TENSOR_CONTENT, numbers.size);
    exd_error *error = append(packer, (exd_span){head, (size_t)(end - head)});
    return error ? error : append(packer, numbers);
}

static exd_span find_tensor_numbers(exd_span string) {
    exd_tensor_proto tensor;
    return exd_read_tensor_proto(string, &tensor) ? (exd_span){0} : tensor.content;
}

/* ---- "image": a JPEG or a PNG ---- */

enum { HEIGHT, WIDTH, CHANNELS, IMAGE_RANK };

static bool is_side(int64_t size) {
    return size >= 1 && size <= EXD_MAX_IMAGE_SIDE;
}

static exd_error *check_image_shape(const exd_encoding *encoding) {
    const int64_t *shape = encoding->shape;
    const exd_short_text found = exd_shape_text(shape, encoding->rank);
    if (encoding->rank != IMAGE_RANK ||
        (shape[CHANNELS] != 1 && shape[CHANNELS] != 3 && shape[CHANNELS] != 4)) {
        return exd_error_new(EXD_INVALID_SPEC,
                             "the shape is %s; expected [height, width, channels], with 1, 3 or 4 "
                             "channels",
                             found.text);
    }
    if (is_side(shape[HEIGHT]) && is_side(shape[WIDTH]) &&
        shape[HEIGHT] * shape[WIDTH] <= EXD_MAX_IMAGE_PIXELS)
        return NULL;
    return exd_error_new(EXD_INVALID_SPEC,
                         "the shape is %s; expected a height and a width from 1 to %d, and at most "
                         "%d pixels; \"resize\" brings images of any size to one shape",
                         found.text, EXD_MAX_IMAGE_SIDE, EXD_MAX_IMAGE_PIXELS);
}

static exd_error *check_image_dtype(const exd_encoding *encoding) {
    const exd_dtype dtype = encoding->dtype;
    if (dtype == EXD_UINT8 || dtype == EXD_UINT16) return NULL;
    if (dtype == EXD_FLOAT && encoding->shape[CHANNELS] == 1) return NULL;
    return exd_error_new(EXD_INVALID_SPEC,
                         "an image's dtype is uint8, uint16, or float for one channel that is "
                         "packed as RGBA; for pixels as %s, leave it out and give the feature a "
                         "\"cast\"",
                         exd_dtype_name(dtype));
}

static exd_error *check_image(const exd_encoding *encoding) {
    exd_error *error = exd_require_image_libraries(EXD_INVALID_SPEC);
    if (!error) error = check_image_shape(encoding);
    return error ? error : check_image_dtype(encoding);
}

static exd_pixel_layout layout_of(const exd_encoding *encoding) {
    return (exd_pixel_layout){.height = (size_t)encoding->shape[HEIGHT],
                              .width = (size_t)encoding->shape[WIDTH],
                              .channels = (size_t)encoding->shape[CHANNELS],
                              .type = encoding->dtype == EXD_UINT8    ? EXD_SAMPLE_UINT8
                                      : encoding->dtype == EXD_UINT16 ? EXD_SAMPLE_UINT16
                                                                      : EXD_SAMPLE_FLOAT};
}

/* Returns where to make the array, so that exd_unpacking_append() need not copy it, or NULL. */
static void *reserve_array(const exd_unpacking *self) {
    exd_converter *converter = self->converter;
    const size_t count = exd_encoding_count(self->encoding);
    const size_t result_size = count * exd_dtype_width(self->to);
    exd_buffer *buffer = needs_cast(self) ? &converter->staging : self->out;
    const bool is_reserved =
        result_size > converter->bytes_left
            ? fail_bytes_left(converter, "decodes to", result_size)
            : exd_converter_reserve(converter, buffer,
                                    count * exd_dtype_width(self->encoding->dtype));
    return is_reserved ? exd_buffer_end(buffer) : NULL;
}

static bool decode_image(const exd_unpacking *self, exd_span string) {
    exd_converter *converter = self->converter;
    const exd_encoding *encoding = self->encoding;
    const exd_pixel_layout layout = layout_of(encoding);
    uint8_t *pixels = reserve_array(self);
    if (!pixels) return false;

    const exd_crop crop = {.resize = encoding->resize,
                           .fraction = encoding->crop_fraction > 0 ? encoding->crop_fraction : 1,
                           .random = converter->random_crop,
                           .draw = converter->draw};
    size_t *pixels_left = converter->pixels_left;
    exd_image_context context =
        exd_image_context_of(self->out->account, pixels_left ? *pixels_left : SIZE_MAX);
    const bool is_decoded = exd_image_decode(&context, string, &crop, &layout, pixels);
    if (pixels_left) *pixels_left = context.pixels_left;
    converter->is_out_of_pixels |= context.is_out_of_pixels;
    if (!is_decoded) return exd_converter_fail(converter, context.code, "%s", context.reason);
    return exd_unpacking_append(self,
                                (exd_span){pixels, layout.height * exd_pixel_row_size(&layout)});
}

/* Pixels are written as a PNG, so nothing is lost. */
static exd_error *encode_image(exd_packer *packer, const exd_encoding *encoding, exd_span numbers) {
    const exd_pixel_layout layout = layout_of(encoding);
    return exd_image_encode(&layout, numbers.data, &packer->bytes);
}

/* ---- The table ---- */

const exd_array_codec exd_array_codecs[EXD_ARRAY_FORMAT_COUNT] = {
    [EXD_FROM_RAW] = {.name = "raw",
                      .takes_byte_order = true,
                      .decode = decode_raw,
                      .encode = encode_raw,
                      .min_size = raw_size,
                      .find_numbers = find_raw_numbers},
    [EXD_FROM_ZLIB] = {.name = "zlib",
                       .takes_byte_order = true,
                       .decode = decode_zlib,
                       .encode = encode_zlib,
                       .min_size = min_zlib_size},
    [EXD_FROM_TENSOR] = {.name = "tensor",
                         .decode = decode_tensor,
                         .encode = encode_tensor,
                         .find_numbers = find_tensor_numbers},
    [EXD_FROM_IMAGE] = {.name = "image",
                        .takes_resize = true,
                        .default_dtype = EXD_UINT8,
                        .check = check_image,
                        .decode = decode_image,
                        .encode = encode_image},
};

bool exd_unpack(exd_converter *converter, const exd_encoding *encoding, exd_span string,
                exd_dtype to, exd_buffer *out) {
    const exd_unpacking self = {.converter = converter, .encoding = encoding, .to = to, .out = out};
    return exd_codec_of(encoding)->decode(&self, string);
}

exd_span exd_plain_numbers(const exd_encoding *encoding, exd_span string) {
    const exd_array_codec *codec = exd_codec_of(encoding);
    return codec->find_numbers ? codec->find_numbers(string) : (exd_span){0};
}

size_t exd_least_packed_size(const exd_encoding *encoding) {
    const exd_array_codec *codec = exd_codec_of(encoding);
    return codec->min_size && !exd_encoding_is_ragged(encoding) ? codec->min_size(encoding) : 1;
}
