#include "tensor/output.h"

exd_span exd_output_name(const exd_output *output) {
    return output->feature->name;
}

exd_kind exd_output_kind(const exd_output *output) {
    return output->kind;
}

bool exd_output_is_sequence(const exd_output *output) {
    return output->feature->is_sequence;
}

const exd_tensor *exd_output_values(const exd_output *output) {
    return output->values;
}

const exd_tensor *exd_output_indices(const exd_output *output) {
    return output->indices;
}

const exd_tensor *exd_output_dense_shape(const exd_output *output) {
    return output->dense_shape;
}

const exd_tensor *exd_output_lengths(const exd_output *output) {
    return output->lengths;
}

size_t exd_output_row_splits_count(const exd_output *output) {
    return output->row_splits_count;
}

const exd_tensor *exd_output_row_splits(const exd_output *output, size_t level) {
    return level < output->row_splits_count ? &output->row_splits[level] : NULL;
}
