/* Decodes one record through the public header alone, and prints its age. An argument replaces
 * the spec. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <exampled/exampled.h>

static const char default_spec[] = "{\"dense_keys\": [\"age\"], \"dense_types\": [\"int64\"]}";
static const uint8_t record[] = "\n\x0e\n\x0c\n\003age\x12\x05\x1a\x03\n\x01\x29";

int main(int argc, char **argv) {
    const char *spec = argc > 1 ? argv[1] : default_spec;
    const exd_span records[] = {{record, sizeof record - 1}};
    exd_plan *plan = NULL;
    exd_decoder *decoder = NULL;
    exd_batch *batch = NULL;

    exd_error *error = exd_plan_compile((exd_span){(const uint8_t *)spec, strlen(spec)}, &plan);
    if (!error) error = exd_decoder_new(plan, &decoder);
    if (!error) error = exd_decode(decoder, records, 1, &batch);
    if (error) {
        fprintf(stderr, "%s\n", exd_error_message(error));
    } else {
        const int64_t *ages = exd_tensor_data(exd_output_values(exd_batch_find(batch, "age")));
        printf("age %" PRId64 "\n", ages[0]);
    }

    int status = error ? 1 : 0;
    exd_error_free(error);
    exd_batch_free(batch);
    exd_decoder_free(decoder);
    exd_plan_free(plan);
    return status;
}
