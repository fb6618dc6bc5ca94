#include "base/size.h"
#include "tensor/build.h"

exd_tensor *exd_vector_new(exd_arena *arena, exd_values values) {
    int64_t *shape;
    exd_tensor *tensor = exd_tensor_new(arena, values, 1, &shape);
    if (tensor) shape[0] = (int64_t)values.count;
    return tensor;
}

size_t exd_level_longest(const exd_level *level) {
    size_t longest = 0;
    for (size_t i = 0; i < level->count; i++)
        longest = exd_size_max(longest, (size_t)(level->offsets[i + 1] - level->offsets[i]));
    return longest;
}

exd_dtype exd_tensor_dtype(const exd_tensor *tensor) {
    return tensor->values.dtype;
}

size_t exd_tensor_rank(const exd_tensor *tensor) {
    return tensor->rank;
}

const int64_t *exd_tensor_shape(const exd_tensor *tensor) {
    return tensor->shape;
}

size_t exd_tensor_count(const exd_tensor *tensor) {
    return tensor->values.count;
}

const void *exd_tensor_data(const exd_tensor *tensor) {
    return tensor->values.data;
}

const int64_t *exd_tensor_offsets(const exd_tensor *tensor) {
    return tensor->values.offsets;
}

exd_span exd_tensor_string(const exd_tensor *tensor, size_t index) {
    if (tensor->values.dtype != EXD_STRING || index >= tensor->values.count) return (exd_span){0};
    return exd_values_string(&tensor->values, index);
}
