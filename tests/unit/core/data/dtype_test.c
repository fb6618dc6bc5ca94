/* Every row of the dtype table, through every builder and writer. What is expected follows from a
 * row's class and width alone, so a new row is tested as soon as it is added. */
#include <inttypes.h>
#include <stdio.h>

#include "exampled.pb-c.h"
#include "formats/response/arrow_abi.h"
#include "formats/response/inference.h"
#include "formats/response/writers.h"
#include "support/testing.h"
#include "tensor/build.h"
#include "tensor/reorder.h"

/* The feature "x" of two records, [mark, zero] and [mark]. */
typedef struct specimen {
    exd_dtype dtype;
    const exd_dtype_info *info;
    size_t size; /* Of the mark. */
    _Alignas(
        EXD_MAX_DTYPE_WIDTH) uint8_t data[4 * EXD_MAX_DTYPE_WIDTH]; /* Mark, zero, mark, zero. */
    char mark[32];                                                  /* As JSON. */
    const char *zero;
    exd_batch *batch;
    exd_rope rope;
} specimen;

/* The mark fills the width, and tells signed from unsigned. */
static uint64_t choose_mark(specimen *s) {
    static const uint64_t float_ones[] = {[2] = 0x3c00, [4] = 0x3f800000, [8] = 0x3ff0000000000000};
    const uint64_t all_ones = UINT64_MAX >> (64 - 8 * s->size);
    const struct {
        uint64_t bits;
        const char *mark, *zero;
    } marks[] = {
        [EXD_CLASS_SIGNED] = {all_ones, "-1", "0"},
        [EXD_CLASS_UNSIGNED] = {all_ones, NULL, "0"},
        [EXD_CLASS_FLOAT] = {float_ones[s->size], "1.0", "0.0"},
        [EXD_CLASS_BOOLEAN] = {1, "true", "false"},
        [EXD_CLASS_STRING] = {'a', "'a'", "''"},
    };
    const exd_dtype_class class = s->info->class;
    s->zero = marks[class].zero;
    (void)snprintf(s->mark, sizeof s->mark, "%" PRIu64, all_ones);
    if (marks[class].mark) (void)snprintf(s->mark, sizeof s->mark, "%s", marks[class].mark);
    return marks[class].bits;
}

/* The first `count` of mark, zero, mark, zero. */
static exd_values values_of(const specimen *s, size_t count) {
    static const int64_t offsets[] = {0, 1, 1, 2, 2};
    return (exd_values){.dtype = s->dtype,
                        .count = count,
                        .data = s->data,
                        .offsets = s->dtype == EXD_STRING ? offsets : NULL};
}

static exd_span bytes_of(const specimen *s, size_t count) {
    const exd_values values = values_of(s, count);
    return (exd_span){s->data, exd_values_size(&values)};
}

/* Decodes integers with the feature's `members`, and puts the specimen's values in their place. */
static exd_output *decode(specimen *s, const char *members) {
    char spec[256];
    (void)snprintf(spec, sizeof spec, "{'features': {'x': {'dtype': 'int64', %s}}}", members);
    const exd_span records[] = {test_example("{'x': [0, 0], 'i': [1, 0]}"),
                                test_example("{'x': [0], 'i': [0]}")};
    exd_plan *plan = test_plan(spec);
    exd_decoder *decoder;
    assert_no_error(exd_decoder_new(plan, &decoder));
    assert_no_error(exd_decode(decoder, records, EXD_COUNT_OF(records), &s->batch));
    exd_decoder_free(decoder);
    exd_plan_free(plan);
    s->batch->outputs->rows.values = values_of(s, 3);
    return s->batch->outputs;
}

static exd_builder builder_of(const specimen *s) {
    return (exd_builder){.batch_size = s->batch->size,
                         .is_scalar = false,
                         .cpu = exd_cpu_best(),
                         .arena = &s->batch->arena};
}

static const char padded[] = "'kind': 'FixedLenSequenceFeature', 'allow_missing': true";

static void decode_padded(specimen *s) {
    exd_output *output = decode(s, padded);
    const exd_builder builder = builder_of(s);
    assert_true(exd_build(output, &builder));
}

static void for_each_dtype(void (*check)(specimen *)) {
    for (exd_dtype dtype = EXD_NO_DTYPE; (dtype = exd_dtype_after(dtype));) {
        specimen s = {.dtype = dtype, .info = &exd_dtypes[dtype]};
        assert_in_range(s.info->width, dtype != EXD_STRING, EXD_MAX_DTYPE_WIDTH);
        s.size = exd_size_max(s.info->width, 1);
        const uint64_t mark = choose_mark(&s);
        memcpy(s.data, &mark, s.size);
        memcpy(s.data + s.size + s.info->width, &mark, s.size);
        exd_rope_init(&s.rope, NULL, SIZE_MAX);
        check(&s);
        exd_rope_clear(&s.rope);
        exd_batch_free(s.batch);
    }
}

/* The rope holds this JSON, typed with single quotes. */
EXD_PRINTF(2, 3) static void expect_text(const specimen *s, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const exd_span found = s->rope.pieces[0];
    const exd_span wanted = test_json(text);
    if (!memmem(found.data, found.size, wanted.data, wanted.size))
        fail_msg("no %s in %.*s", text, (int)found.size, found.data);
}

static void expect_bytes(const void *found, exd_span wanted) {
    assert_memory_equal(found, wanted.data, wanted.size);
}

/* ---- The row ---- */

static void spellings_lead_back(specimen *s) {
    assert_int_equal(exd_dtype_named(exd_span_of(s->info->name)), s->dtype);
    for (size_t i = 0; i < EXD_MAX_DTYPE_SPELLINGS && s->info->spellings[i]; i++)
        assert_int_equal(exd_dtype_named(exd_span_of(s->info->spellings[i])), s->dtype);
    const ProtobufCEnumValue *code =
        protobuf_c_enum_descriptor_get_value(&exampled__v1__data_type__descriptor, (int)s->dtype);
    assert_non_null(code);
    assert_int_equal(exd_dtype_named(exd_span_of(code->name)), s->dtype);
}

/* ---- Builders ---- */

static void padding_has_the_width(specimen *s) {
    exd_output *output = decode(s, padded);
    const exd_values mark = values_of(s, 1);
    output->rows.padding = &mark;
    const exd_builder builder = builder_of(s);
    assert_true(exd_build(output, &builder));
    assert_no_error(exd_write_json(s->batch, &(exd_write_options){0}, &s->rope));
    expect_text(s, "'dtype':'%s','shape':[2,2],'values':[%s,%s,%s,%s]", s->info->name, s->mark,
                s->zero, s->mark, s->mark);
}

static void sparse_values_are_sorted(specimen *s) {
    exd_output *output = decode(s, "'kind': 'SparseFeature', 'index_key': 'i', 'value_key': 'x', "
                                   "'size': 2, 'already_sorted': true");
    exd_values index = output->rows.indices[0];
    exd_output_limit limit = {.max = SIZE_MAX, .arena = &s->batch->arena};
    assert_true(exd_sort_by_index(&output->rows, &index, 1, &limit));
    output->rows.indices = &index;
    const exd_builder builder = builder_of(s);
    assert_true(exd_build(output, &builder));
    assert_no_error(exd_write_json(s->batch, &(exd_write_options){0}, &s->rope));
    expect_text(s, "'indices':[[0,0],[0,1],[1,0]],'values':[%s,%s,%s]", s->zero, s->mark, s->mark);
}

static void ragged_values_are_kept(specimen *s) {
    exd_output *output = decode(s, "'kind': 'RaggedFeature'");
    const exd_builder builder = builder_of(s);
    assert_true(exd_build(output, &builder));
    assert_no_error(exd_write_json(s->batch, &(exd_write_options){0}, &s->rope));
    expect_text(s, "'dtype':'%s','values':[%s,%s,%s]", s->info->name, s->mark, s->zero, s->mark);
}

/* ---- Writers ---- */

static void json_lines_quote_only_wide_integers(specimen *s) {
    decode_padded(s);
    const exd_write_options options = {.int64_as_string = true};
    assert_no_error(exd_write_jsonl(s->batch, &options, &s->rope));
    const char *q = s->info->class <= EXD_CLASS_UNSIGNED && s->size == 8 ? "'" : "";
    expect_text(s, "{'x':[%s%s%s,%s%s%s]}\n{'x':[%s%s%s]}\n", q, s->mark, q, q, s->zero, q, q,
                s->mark, q);
}

static void protobuf_c_reads_it(specimen *s) {
    decode_padded(s);
    assert_no_error(exd_write_proto(s->batch, &(exd_write_options){0}, &s->rope));
    Exampled__V1__ParseResponse *read =
        exampled__v1__parse_response__unpack(NULL, s->rope.size, s->rope.pieces[0].data);
    const Exampled__V1__Tensor *tensor = read->outputs[0]->values;
    assert_int_equal(tensor->dtype, s->dtype);
    assert_int_equal(tensor->n_string_val, s->dtype == EXD_STRING ? 4 : 0);
    assert_int_equal(tensor->tensor_content.len, 4 * s->info->width);
    assert_memory_equal(tensor->tensor_content.data, s->data, 4 * s->info->width);
    exampled__v1__parse_response__free_unpacked(read, NULL);
}

static size_t write_inference(specimen *s, bool is_binary) {
    decode_padded(s);
    exd_inference_tensors tensors = {0};
    assert_no_error(exd_inference_tensors_list(&tensors, s->batch, NULL));
    assert_no_error(exd_inference_tensors_choose(&tensors, exd_span_of("x"), is_binary));
    const exd_inference_response response = {.batch = s->batch, .tensors = &tensors};
    size_t json_size;
    assert_no_error(exd_write_inference(&response, &s->rope, &json_size));
    exd_inference_tensors_clear(&tensors);
    return json_size;
}

static void inference_names_the_datatype(specimen *s) {
    static const char *const stems[] = {[EXD_CLASS_SIGNED] = "INT",
                                        [EXD_CLASS_UNSIGNED] = "UINT",
                                        [EXD_CLASS_FLOAT] = "FP",
                                        [EXD_CLASS_BOOLEAN] = "BOOL",
                                        [EXD_CLASS_STRING] = "BYTES"};
    write_inference(s, false);
    const size_t bits = s->info->class <= EXD_CLASS_FLOAT ? 8 * s->size : 0;
    expect_text(s, "'datatype':'%s%.0zu','shape':[2,2],'data':[%s,%s,%s,%s]", stems[s->info->class],
                bits, s->mark, s->zero, s->mark, s->zero);
}

static void inference_sends_binary_data(specimen *s) {
    static const uint8_t strings[] = {1, 0, 0, 0, 'a', 0, 0, 0, 0, 1, 0, 0, 0, 'a', 0, 0, 0, 0};
    const exd_span wanted =
        s->dtype == EXD_STRING ? (exd_span){strings, sizeof strings} : bytes_of(s, 4);
    const size_t json_size = write_inference(s, true);
    assert_int_equal(json_size + wanted.size, s->rope.size);
    expect_text(s, "'binary_data_size':%zu}", wanted.size);
    expect_bytes(s->rope.pieces[1].data, wanted);
}

/* ---- Arrow ---- */

static exd_span arrow_data(const specimen *s) {
    static const uint8_t bits = 5;
    return s->info->class == EXD_CLASS_BOOLEAN ? (exd_span){&bits, 1} : bytes_of(s, 3);
}

static void arrow_exports_it(specimen *s) {
    static const char *const formats[] = {/* By width. */
                                          [EXD_CLASS_SIGNED] = " cs i   l",
                                          [EXD_CLASS_UNSIGNED] = " CS I   L",
                                          [EXD_CLASS_FLOAT] = "  e f   g",
                                          [EXD_CLASS_BOOLEAN] = " b",
                                          [EXD_CLASS_STRING] = "z"};
    decode_padded(s);
    struct ArrowSchema schema;
    struct ArrowArray array;
    assert_no_error(exd_batch_export_arrow(s->batch, &schema, &array));
    const char format[] = {formats[s->info->class][s->info->width], '\0'};
    assert_string_equal(schema.children[0]->children[0]->format, format);
    const struct ArrowArray *items = array.children[0]->children[0];
    assert_int_equal(items->length, 3);
    expect_bytes(items->buffers[items->n_buffers - 1], arrow_data(s));
    schema.release(&schema);
    array.release(&array);
}

/* Enough of a flatbuffer reader to find a type in a schema. */
static const uint8_t *follow(const uint8_t *reference) {
    return reference + exd_load32(reference);
}

static const uint8_t *field_of(const uint8_t *table, size_t id) {
    const uint8_t *vtable = table - (int32_t)exd_load32(table);
    return table + (uint16_t)exd_load32(vtable + 4 + 2 * id);
}

static const uint8_t *first_of(const uint8_t *table, size_t id) {
    return follow(follow(field_of(table, id)) + 4);
}

/* The numbers are those of Arrow's Message.fbs and Schema.fbs. */
static void arrow_streams_it(specimen *s) {
    enum { HEADER = 2, FIELDS = 1, TYPE_TYPE = 2, TYPE = 3, CHILDREN = 5, PREFIX_SIZE = 8 };
    static const uint8_t type_types[] = {[EXD_CLASS_SIGNED] = 2,
                                         [EXD_CLASS_UNSIGNED] = 2,
                                         [EXD_CLASS_FLOAT] = 3,
                                         [EXD_CLASS_BOOLEAN] = 6,
                                         [EXD_CLASS_STRING] = 4};
    decode_padded(s);
    assert_no_error(exd_write_arrow(s->batch, &(exd_write_options){0}, &s->rope));
    const exd_span stream = s->rope.pieces[0];
    const uint8_t *schema = follow(field_of(follow(stream.data + PREFIX_SIZE), HEADER));
    const uint8_t *item = first_of(first_of(schema, FIELDS), CHILDREN);
    const uint8_t *type = follow(field_of(item, TYPE));
    const exd_dtype_class class = s->info->class;
    assert_int_equal(*field_of(item, TYPE_TYPE), type_types[class]);
    if (class == EXD_CLASS_FLOAT) assert_int_equal(2 << *field_of(type, 0), s->size);
    if (class <= EXD_CLASS_UNSIGNED) {
        assert_int_equal(*field_of(type, 0), 8 * s->size);
        assert_int_equal(*field_of(type, 1), class == EXD_CLASS_SIGNED);
    }
    /* The last buffer is padded, and followed by the end mark. */
    const exd_span data = arrow_data(s);
    expect_bytes(stream.data + stream.size - PREFIX_SIZE - exd_size_round_up(data.size, 8), data);
}

static void holds_for_each_dtype(void **state) {
    for_each_dtype(*(void (**)(specimen *)) * state);
}

#define FOR_EACH_DTYPE(check)                                                                      \
    {                                                                                              \
#check, holds_for_each_dtype, .initial_state = &(void (*)(specimen *)) {                   \
            check                                                                                  \
        }                                                                                          \
    }

static void table_has_the_stored_types(void **state) {
    size_t count = 0;
    for (exd_dtype dtype = EXD_NO_DTYPE; (dtype = exd_dtype_after(dtype));) {
        const exd_stored_type type = exd_dtype_stored(dtype);
        if (type == EXD_NO_KIND) continue;
        assert_int_equal(exd_stored_dtype(type), dtype);
        if (dtype != EXD_STRING) assert_int_equal(exd_stored_width(type), exd_dtype_width(dtype));
        count++;
    }
    assert_int_equal(count, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(table_has_the_stored_types),
        FOR_EACH_DTYPE(spellings_lead_back),
        FOR_EACH_DTYPE(padding_has_the_width),
        FOR_EACH_DTYPE(sparse_values_are_sorted),
        FOR_EACH_DTYPE(ragged_values_are_kept),
        FOR_EACH_DTYPE(json_lines_quote_only_wide_integers),
        FOR_EACH_DTYPE(protobuf_c_reads_it),
        FOR_EACH_DTYPE(inference_names_the_datatype),
        FOR_EACH_DTYPE(inference_sends_binary_data),
        FOR_EACH_DTYPE(arrow_exports_it),
        FOR_EACH_DTYPE(arrow_streams_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
