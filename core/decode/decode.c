/* Decodes a batch chunk by chunk. Each chunk is offered to the fast paths. If they decline it, its
 * rows are dropped, and the general path decodes it again, record by record. */
#include "decode/decode.h"

#include <stdlib.h>

#include "decode/fast/decode.h"
#include "decode/limits.h"
#include "decode/outputs.h"
#include "decode/ranking.h"
#include "decode/record.h"
#include "decode/seen_keys.h"
#include "image/image.h"

_Static_assert(EXD_MAX_CHUNK_RECORDS <= (size_t)EXD_CHUNK_RECORDS, "the fast paths take any chunk");

/* The state of decoding one batch of Examples or SequenceExamples. */
typedef struct batch_decoder {
    exd_plan *plan;
    exd_account *account;
    const exd_decode_options *options;
    exd_decoding decoding; /* Its batch is NULL until there are records. */
    exd_converter converter;
    exd_fast_decoder fast;
    exd_limits limits;
    int64_t *record_numbers;
    size_t input_size;
    size_t next_forecast; /* The bytes of input after which the columns' sizes are forecast. */
    /* The bytes in the columns after each of the chunks that were added incrementally. */
    const size_t *added_totals;
    size_t added_count;
} batch_decoder;

static EXD_INLINE void init(batch_decoder *self, exd_plan *plan, const exd_decode_options *options,
                            exd_account *account) {
    *self = (batch_decoder){
        .plan = plan,
        .account = account,
        .options = options,
        .decoding = {.read_varints = exd_varint_reader_for(options->cpu),
                     .converter = &self->converter,
                     .limits = &self->limits,
                     .augmentation = exd_augmentation_of(options),
                     .needs_text = options->needs_text},
        .limits = exd_limits_of(exd_size_min(options->max_output_bytes, PTRDIFF_MAX), 0),
    };
    exd_converter_init(&self->converter, account);
    self->converter.pixels_left = options->pixels_left;
    self->limits.output.spent = options->spent_bytes;
    if (!options->general_path_only) exd_limits_allow_fast_paths(&self->limits, plan);
}

static void clear(batch_decoder *self) {
    exd_converter_clear(&self->converter);
    exd_batch_free(self->decoding.batch);
}

/* ---- Chunks ---- */

static void keep_rows(batch_decoder *self, size_t first, size_t count) {
    exd_batch *batch = self->decoding.batch;
    for (size_t i = 0; self->record_numbers && i < count; i++)
        self->record_numbers[batch->size + i] =
            exd_record_number(self->decoding.records, first + i);
    batch->size += count;
}

static exd_error *skip(batch_decoder *self, exd_error *fault) {
    exd_drop_unfinished_rows(self->decoding.batch);
    return exd_batch_skip(self->decoding.batch, fault, self->options->max_errors);
}

static size_t size_of_columns(const exd_batch *batch) {
    size_t size = 0;
    for (size_t i = 0; i < batch->column_count; i++) size += exd_column_size(&batch->columns[i]);
    return size;
}

static exd_error *decode_chunk(batch_decoder *self, size_t first, size_t count, size_t size) {
    exd_decoding *decoding = &self->decoding;
    exd_seen_keys *seen_keys = decoding->batch->seen_keys;
    const exd_span *spans = decoding->records->spans;
    const bool is_undamaged =
        first + count <= exd_next_damaged(decoding->records, decoding->damage_seen);
    if (is_undamaged && size < self->limits.max_fast_chunk_bytes &&
        exd_fast_decode(&self->fast, first, count)) {
        if (seen_keys) exd_seen_keys_add_feature_lists(seen_keys, spans, first, count);
        keep_rows(self, first, count);
        /* What is kept counts against the output limit instead. */
        decoding->converter->work_bytes = 0;
        return NULL;
    }
    exd_error *refusal = exd_limits_spend_conversion(&self->limits, decoding->converter);
    if (refusal) return refusal;
    exd_drop_unfinished_rows(decoding->batch);
    exd_output_limit limit = self->limits.output;
    for (size_t i = first; i < first + count; i++) {
        exd_error *error = exd_decode_record(decoding, i, exd_stop_at_first, NULL);
        if (seen_keys) exd_seen_keys_add_record(seen_keys, spans, i, decoding->cells);
        if (!error) {
            keep_rows(self, i, 1);
            if (!exd_output_limit_spend(&limit, decoding->row_size))
                return exd_output_limit_error(&limit, NULL);
            continue;
        }
        if (self->options->skip_bad_records && exd_error_blames_record(error))
            error = skip(self, error);
        if (error) return error;
    }
    self->fast.column_bytes = size_of_columns(decoding->batch);
    return NULL;
}

/* Reserves for the columns to grow `factor` times, and again once the input has grown fourfold. */
static void forecast_columns(batch_decoder *self, size_t size_read, double factor) {
    exd_batch *batch = self->decoding.batch;
    for (size_t i = 0; i < batch->column_count; i++)
        exd_column_reserve_growth(&batch->columns[i], factor);
    self->next_forecast = size_read * 4;
}

/* The chunks that were added are only counted against the output limit here, since the part of it
 * that they may use depends on the number of records. */
static exd_error *fill_columns(batch_decoder *self) {
    const exd_records *records = self->decoding.records;
    const exd_output_limit unfilled = self->limits.output;
    size_t size_read = 0;
    for (size_t chunk = 0, end = 0; end < records->count; chunk++) {
        const size_t first = end;
        const size_t last = exd_size_min(first + EXD_MAX_CHUNK_RECORDS, records->count);
        size_t size = 0;
        while (end < last && size < EXD_FULL_CHUNK_BYTES) size += records->spans[end++].size;
        size_read += size;
        const bool is_added = chunk < self->added_count;
        exd_error *error = is_added ? NULL : decode_chunk(self, first, end - first, size);
        if (error) return error;

        self->limits.output = unfilled;
        if (!exd_output_limit_spend(&self->limits.output,
                                    is_added ? self->added_totals[chunk] : self->fast.column_bytes))
            return exd_output_limit_error(&self->limits.output, NULL);
        if (!is_added && size_read > self->next_forecast && end < records->count) {
            forecast_columns(self, size_read,
                             (double)(self->input_size + records->count) /
                                 (double)(size_read + end));
        }
    }
    return NULL;
}

/* ---- Batches ---- */

/* Makes the batch for `count` records of `input_size` bytes in all. The fast paths are prepared for
 * `most_records`. */
static EXD_INLINE exd_error *begin_batch(batch_decoder *self, size_t count, size_t input_size,
                                         size_t most_records, exd_output_limit *limit) {
    exd_decoding *decoding = &self->decoding;
    exd_error *error =
        exd_batch_new(self->plan, count, input_size, self->account, limit, &decoding->batch);
    if (error) return error;
    decoding->batch->is_skipping = self->options->skip_bad_records;
    decoding->batch->max_output_bytes = self->limits.output.max;
    if (!exd_fast_decoder_init(&self->fast, decoding, most_records, self->options->cpu))
        return exd_account_error(self->account);
    decoding->cells = self->fast.chunk.cells; /* The two paths never run at once. */
    self->fast.column_bytes = size_of_columns(decoding->batch);
    return NULL;
}

/* Allocates what the batch tells of its records, besides their values. */
static bool allocate_metadata(batch_decoder *self) {
    exd_batch *batch = self->decoding.batch;
    const exd_records *records = self->decoding.records;
    if (batch->is_skipping || records->origins) {
        self->record_numbers = exd_arena_alloc(&batch->arena, records->count, sizeof(int64_t));
        if (!self->record_numbers) return false;
        for (size_t i = 0; i < batch->size; i++)
            self->record_numbers[i] = exd_record_number(records, i);
        batch->record_numbers = self->record_numbers;
    }
    if (!self->options->tracks_seen_keys) return true;
    batch->seen_keys = exd_seen_keys_new(batch->plan, &batch->arena);
    return batch->seen_keys != NULL;
}

static exd_error *check_scalar_input(const exd_plan *plan, const exd_decode_options *options) {
    if (exd_spec_has_sequences(&plan->spec)) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "a %s spec takes a batch, not a lone record; put the record in a list",
                             plan->spec.form == EXD_RANKING_FORM ? "ranking" : "sequence");
    }
    if (!options->skip_bad_records) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST, "a lone record cannot be skipped, since its tensors "
                                              "have no batch dimension; put it in a list");
}

/* Decodes the records that were not added into the columns. */
static exd_error *decode_rest(batch_decoder *self, const exd_records *records) {
    const size_t input_size = exd_records_size(records);
    exd_limits_add_input(&self->limits, input_size - self->input_size);
    self->input_size = input_size;
    self->decoding.records = records;

    exd_error *error = records->is_scalar ? check_scalar_input(self->plan, self->options) : NULL;
    if (error) return error;
    exd_output_limit *limit = &self->limits.output;
    error = self->added_count > 0
                ? exd_batch_extend(self->decoding.batch, records->count, input_size, limit)
                : begin_batch(self, records->count, input_size, records->count, limit);
    if (!error && !allocate_metadata(self)) return exd_account_error(self->account);
    if (!error) {
        error = exd_limits_check_string_defaults(&self->limits, self->plan, records,
                                                 self->decoding.cells);
    }
    return error ? error : fill_columns(self);
}

/* On success, the batch passes to the caller. After a failure, its columns are as they were. */
static exd_error *make_outputs(batch_decoder *self, const exd_decode_options *options,
                               exd_batch **out) {
    exd_batch *batch = self->decoding.batch;
    exd_output_limit limit = self->limits.output;
    exd_error *error = exd_make_outputs(batch, options, self->decoding.records->is_scalar, &limit);
    if (error) return error;
    batch->spent_bytes = limit.spent;
    self->decoding.batch = NULL;
    *out = batch;
    return NULL;
}

static exd_error *decode_once(exd_plan *plan, const exd_records *records,
                              const exd_decode_options *options, exd_account *account,
                              exd_batch **out) {
    if (plan->spec.form == EXD_RANKING_FORM && !records->is_scalar)
        return exd_decode_lists(plan, records, options, account, decode_once, out);
    *out = NULL;
    batch_decoder self;
    init(&self, plan, options, account);
    exd_error *error = decode_rest(&self, records);
    if (!error) error = make_outputs(&self, options, out);
    clear(&self);
    return error;
}

/* ---- Padding ---- */

static bool may_blame_padding(const exd_plan *plan, const exd_decode_options *options) {
    return options->build_tensors && !options->caller_splits && exd_plan_pads(plan);
}

static bool is_excess(const exd_error *error) {
    return error && error->code == EXD_LIMIT_EXCEEDED && !exd_error_blames_record(error);
}

/* `unpadded` has no tensors, so it shows each record's own length; it is NULL if it could not be
 * made. Takes it and `excess`, which is returned if no record is to blame. */
EXD_COLD static exd_error *decode_without_overlong(exd_batch *unpadded, const exd_records *records,
                                                   const exd_decode_options *options,
                                                   exd_error *excess, exd_batch **out) {
    if (!unpadded) return excess;
    /* The caller of the decoder holds both. */
    exd_plan *plan = unpadded->plan;
    exd_account *account = unpadded->arena.account;
    exd_record_list list;
    exd_record_list_init(&list, account);
    exd_error *error = exd_blame_padding(unpadded, records, &list);
    exd_batch_free(unpadded);

    exd_records blamed = exd_record_list_view(&list);
    if (error || blamed.count == 0) {
        error = exd_error_first(excess, error);
    } else {
        exd_error_free(excess);
        blamed.origins = records->origins;
        blamed.names = records->names;
        error = options->skip_bad_records ? decode_once(plan, &blamed, options, account, out)
                                          : exd_error_copy(blamed.damage[0]);
    }
    exd_record_list_clear(&list);
    return error;
}

/* If padding passes the limit, the columns that are already filled show which records to blame. */
static exd_error *finish(batch_decoder *self, const exd_records *records, exd_batch **out) {
    *out = NULL;
    exd_error *error = decode_rest(self, records);
    if (error) return error;
    error = make_outputs(self, self->options, out);
    if (!is_excess(error) || !may_blame_padding(self->plan, self->options)) return error;
    exd_decode_options without_tensors = *self->options;
    without_tensors.build_tensors = false;
    exd_batch *unpadded = NULL;
    exd_error_free(make_outputs(self, &without_tensors, &unpadded));
    return decode_without_overlong(unpadded, records, self->options, error, out);
}

/* Ranking lists keep no columns after a failure, so they are decoded again to show that. */
static exd_error *decode_lists(exd_plan *plan, const exd_records *records,
                               const exd_decode_options *options, exd_account *account,
                               exd_batch **out) {
    exd_error *error = decode_once(plan, records, options, account, out);
    if (!is_excess(error) || !may_blame_padding(plan, options)) return error;
    exd_decode_options without_tensors = *options;
    without_tensors.build_tensors = false;
    exd_batch *unpadded;
    exd_error_free(decode_once(plan, records, &without_tensors, account, &unpadded));
    return decode_without_overlong(unpadded, records, options, error, out);
}

exd_error *exd_decode_records(exd_plan *plan, const exd_records *records,
                              const exd_decode_options *options, exd_account *account,
                              exd_batch **out) {
    size_t pixels_left;
    exd_decode_options limited;
    if (options->limits_pixels) {
        pixels_left = exd_pixel_allowance(exd_records_size(records));
        limited = *options;
        limited.pixels_left = &pixels_left;
        options = &limited;
    }
    if (plan->spec.form == EXD_RANKING_FORM)
        return decode_lists(plan, records, options, account, out);
    batch_decoder self;
    init(&self, plan, options, account);
    exd_error *error = finish(&self, records, out);
    clear(&self);
    return error;
}

/* ---- Incremental decoding ---- */

struct exd_incremental_decoder {
    batch_decoder decoder;
    exd_decode_options options;
    exd_forecast forecast;
    EXD_ARRAY(size_t) totals; /* These become the decoder's `added_totals`. */
};

/* Whether no record is read twice, and no chunk's result depends on the records after it. */
static bool is_incremental(const exd_plan *plan, const exd_decode_options *options,
                           size_t max_records) {
    /* Ranking lists are probed after a fault, and coverage samples the records afterwards. */
    if (plan->spec.form == EXD_RANKING_FORM || options->tracks_seen_keys) return false;
    /* A batch is decoded again to leave out a record that pads it too much. */
    if (options->skip_bad_records && may_blame_padding(plan, options)) return false;
    /* Arrays that inflate and long defaults are held to what all the rows leave of the limit. */
    return !plan->can_expand &&
           exd_size_mul(plan->default_string_size, max_records) <= options->max_output_bytes;
}

exd_incremental_decoder *exd_incremental_decoder_new(exd_plan *plan,
                                                     const exd_decode_options *options,
                                                     exd_forecast forecast, exd_account *account) {
    exd_incremental_decoder *self =
        is_incremental(plan, options, forecast.max_records) ? malloc(sizeof *self) : NULL;
    if (!self) return NULL;
    *self = (exd_incremental_decoder){
        .options = *options, .forecast = forecast, .totals.buffer.account = account};
    init(&self->decoder, plan, &self->options, account);
    return self;
}

void exd_incremental_decoder_free(exd_incremental_decoder *self) {
    if (!self) return;
    exd_array_clear(&self->totals);
    clear(&self->decoder);
    free(self);
}

/* The most memory that the batch may take for this much input. Without a bound, a few bytes and a
 * false forecast could hold much of the budget for as long as an upload may last. */
static size_t memory_allowed(const exd_forecast *forecast, size_t input_size) {
    enum { BYTES_PER_INPUT_BYTE = 16 }; /* A byte may become an int64, in a buffer half full. */
    return exd_size_add(forecast->allowance, exd_size_mul(input_size, BYTES_PER_INPUT_BYTE));
}

/* How many times as large as its first `count` records the whole batch seems to be. */
static double expected_growth(const exd_forecast *forecast, size_t count, size_t input_size) {
    if (forecast->input_size == 0) return 4;
    return (double)forecast->input_size / (double)(input_size + count);
}

/* Returns how many rows to reserve once `count` are needed, or 0 if too few are allowed. It is at
 * least half as many again, so that the copies take linear time. */
static size_t rows_to_reserve(const exd_incremental_decoder *self, size_t count,
                              size_t input_size) {
    const exd_plan *plan = self->decoder.plan;
    const exd_forecast *forecast = &self->forecast;
    const size_t row_size = exd_size_max(
        exd_size_add(plan->required_row_size, plan->optional_row_size - plan->sparse_row_size), 1);
    const size_t least = exd_size_min(count + count / 2, forecast->max_records);
    const size_t most =
        exd_size_min(memory_allowed(forecast, input_size) / row_size, forecast->max_records);
    const double expected = (double)count * expected_growth(forecast, count, input_size) * 1.125;
    const size_t rows = expected < (double)most ? exd_size_max((size_t)expected, least) : most;
    return least <= most && exd_account_can_spare(self->decoder.account, rows * row_size) ? rows
                                                                                          : 0;
}

/* The output limit is not applied to a forecast, but only to the true number of rows. */
static bool reserve_rows(exd_incremental_decoder *self, size_t count, size_t input_size) {
    batch_decoder *decoder = &self->decoder;
    exd_batch *batch = decoder->decoding.batch;
    if (batch && count <= batch->row_capacity) return true;
    const size_t rows = rows_to_reserve(self, count, input_size);
    if (rows == 0) return false;

    exd_output_limit unlimited = {.max = SIZE_MAX};
    /* A few long records may be followed by a chunk of short ones. */
    const size_t most_records = exd_size_max(rows, EXD_MAX_CHUNK_RECORDS);
    exd_error *error = batch ? exd_batch_extend(batch, rows, SIZE_MAX, &unlimited)
                             : begin_batch(decoder, rows, SIZE_MAX, most_records, &unlimited);
    if (error) {
        exd_error_free(error);
        return false;
    }
    exd_key_orders *orders = &decoder->fast.orders;
    orders->features.key_storage = orders->lists.key_storage = &decoder->decoding.batch->arena;
    return true;
}

/* Leaves no trace if it declines. */
static bool try_fast_paths(exd_incremental_decoder *self, const exd_records *chunk, size_t size) {
    batch_decoder *decoder = &self->decoder;
    const exd_limits limits = decoder->limits;
    const size_t column_bytes = decoder->fast.column_bytes;
    exd_limits_add_input(&decoder->limits, size);
    decoder->decoding.records = chunk;
    const bool is_decoded = exd_fast_decode(&decoder->fast, 0, chunk->count) &&
                            exd_array_push(&self->totals, decoder->fast.column_bytes);
    decoder->decoding.records = NULL;
    decoder->converter.work_bytes = 0;
    if (is_decoded) return true;
    exd_drop_unfinished_rows(decoder->decoding.batch);
    decoder->limits = limits;
    decoder->fast.column_bytes = column_bytes;
    return false;
}

bool exd_incremental_decoder_add(exd_incremental_decoder *self, const exd_span *chunk,
                                 size_t count) {
    batch_decoder *decoder = &self->decoder;
    const exd_records records = {.spans = chunk, .count = count};
    const size_t size = exd_records_size(&records);
    const size_t input_size = decoder->input_size + size;
    const size_t rows = count + (decoder->decoding.batch ? decoder->decoding.batch->size : 0);
    const size_t allowed = memory_allowed(&self->forecast, input_size);
    if (size >= decoder->limits.max_fast_chunk_bytes || rows > self->forecast.max_records ||
        decoder->fast.column_bytes > exd_size_min(allowed, decoder->limits.output.max) ||
        !exd_account_can_spare(decoder->account, size) || !reserve_rows(self, rows, input_size) ||
        !try_fast_paths(self, &records, size))
        return false;

    decoder->decoding.batch->size = rows;
    decoder->input_size = input_size;
    if (input_size > decoder->next_forecast) {
        const double expected = expected_growth(&self->forecast, rows, input_size);
        const double most = (double)allowed / (double)(decoder->fast.column_bytes + 1);
        forecast_columns(decoder, input_size, expected < most ? expected : most);
    }
    return true;
}

exd_error *exd_incremental_decoder_finish(exd_incremental_decoder *self, const exd_records *records,
                                          exd_batch **out) {
    batch_decoder *decoder = &self->decoder;
    decoder->added_totals = self->totals.items;
    decoder->added_count = exd_array_count(&self->totals);
    if (decoder->added_count == 0) {
        exd_batch_free(decoder->decoding.batch);
        decoder->decoding.batch = NULL;
    }
    return finish(decoder, records, out);
}
