/* A string as a raw, deflated or serialized array. The first bytes choose the rest of "decode", a
 * cast, and the size limit. Unpacking with a cast must equal unpacking and then casting. */
#include "base/size.h"
#include "base/text.h"
#include "data/array_codec.h"
#include "data/cast.h"
#include "fuzzer.h"

enum { FORMAT, DTYPE, CAST, SHAPE, ALLOWANCE, HEAD_SIZE };
enum { MOST_MEMORY = 1 << 20 };

typedef struct unpacked {
    exd_code code;
    exd_buffer numbers;
} unpacked;

static exd_dtype numeric_dtype(uint8_t code) {
    const exd_dtype dtype = exd_dtype_numbered(code % 32);
    return dtype && dtype != EXD_STRING ? dtype : EXD_UINT8;
}

static void check_size(const exd_encoding *encoding, exd_dtype to, size_t size) {
    const size_t expected = exd_encoding_count(encoding) * exd_dtype_width(to);
    require(exd_encoding_is_ragged(encoding) ? size % expected == 0 : size == expected,
            "the numbers fill the shape");
}

static unpacked unpack(const exd_encoding *encoding, exd_span string, exd_dtype to,
                       size_t bytes_left, exd_account *account) {
    exd_converter converter;
    exd_converter_init(&converter, account);
    converter.bytes_left = bytes_left;
    unpacked result = {.numbers.account = account};
    if (exd_unpack(&converter, encoding, string, to, &result.numbers)) {
        check_size(encoding, to, result.numbers.size);
        require(result.numbers.size == bytes_left - converter.bytes_left, "each byte is paid for");
        require(string.size >= exd_least_packed_size(encoding) || result.numbers.size == 0,
                "no shorter string than the least holds an array");
    } else {
        result.code = converter.code;
        require(exd_code_is_bad_data(result.code) || result.code == EXD_LIMIT_EXCEEDED,
                "memory follows the size limit and the string, whatever that claims");
        require(exd_utf8_is_valid(exd_span_of(converter.reason)), "the reason is text");
    }
    exd_converter_clear(&converter);
    return result;
}

static void check_cast(const unpacked *own, exd_dtype from, const unpacked *cast, exd_dtype to) {
    if (own->code == EXD_LIMIT_EXCEEDED || cast->code == EXD_LIMIT_EXCEEDED) return;
    require(!own->code || cast->code, "a cast mends nothing");
    if (own->code) return;
    const size_t count = own->numbers.size / exd_dtype_width(from);
    uint8_t *expected = malloc(count * exd_dtype_width(to) + 1);
    require(expected, "there is memory");
    const bool fits = exd_cast(from, own->numbers.data, count, to, expected) == count;
    require(cast->code == (fits ? 0 : EXD_TYPE_MISMATCH), "only what does not fit is refused");
    require(!fits || exd_span_equal(exd_buffer_span(&cast->numbers),
                                    (exd_span){expected, count * exd_dtype_width(to)}),
            "the numbers are those of a cast afterwards");
    free(expected);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int64_t shapes[][2] = {{-1, 2}, {2, 3}, {1, 1}, {300, 1}};
    if (size < HEAD_SIZE || size > MOST_MEMORY / 64) return 0;
    const exd_span string = {data + HEAD_SIZE, size - HEAD_SIZE};
    const exd_array_format format = (exd_array_format)(data[FORMAT] % EXD_ARRAY_FORMAT_COUNT);
    if (format == EXD_FROM_IMAGE) return 0; /* Images have other shapes, and their own fuzzer. */
    const exd_encoding encoding = {.format = format,
                                   .dtype = numeric_dtype(data[DTYPE]),
                                   .is_big_endian = data[FORMAT] > 127 &&
                                                    exd_array_codecs[format].takes_byte_order,
                                   .rank = (size_t)data[SHAPE] / 4 % 3,
                                   .shape = shapes[data[SHAPE] % 4]};
    const exd_dtype from = encoding.dtype == EXD_BFLOAT16 ? EXD_FLOAT : encoding.dtype;
    const exd_dtype wanted = numeric_dtype(data[CAST]);
    const exd_dtype to = exd_can_cast(from, wanted) ? wanted : from;
    const size_t bytes_left = (size_t)data[ALLOWANCE] * data[ALLOWANCE];

    exd_budget *budget = exd_budget_new(MOST_MEMORY, 0);
    exd_account *account = exd_account_new(budget);
    unpacked own = unpack(&encoding, string, from, bytes_left, account);
    unpacked cast = unpack(&encoding, string, to, bytes_left, account);
    check_cast(&own, from, &cast, to);
    exd_buffer_clear(&own.numbers);
    exd_buffer_clear(&cast.numbers);
    exd_account_free(account);
    exd_budget_free(budget);
    return 0;
}
