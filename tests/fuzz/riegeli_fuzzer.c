/* Riegeli and ArrayRecord files: whole, streamed and by index, which must agree.
 *
 * A fuzzer cannot find hashes, so its input is a list of chunks, from which the file is written:
 *
 *     flags | type | record count, 2 bytes | decoded size, 2 bytes | data size, 2 bytes | data */
#include "../unit/support/readings.h"
#include "fuzzer.h"
#include "riegeli/footer.h"

enum {
    BLOCK_SIZE = EXD_RIEGELI_BLOCK_SIZE,
    BLOCK_HEADER_SIZE = EXD_RIEGELI_BLOCK_HEADER_SIZE,
    HEADER_SIZE = EXD_RIEGELI_CHUNK_HEADER_SIZE,
    MOST_FILE_BYTES = 5 * BLOCK_SIZE,
};

enum {
    PADS_FIRST = 1,     /* The chunk starts `data size` % 64 bytes before a block boundary. */
    IS_FOOTER = 2,      /* A postscript that names it follows. */
    HAS_HUGE_SIZE = 4,  /* The decoded size is multiplied by 2^24. */
    FLIPS_BIT = 8,      /* The next 2 bytes say which. */
    WRECKS_HEADER = 16, /* Its hash is zeroed. */
    CUTS_FILE = 32,     /* The next byte says by how much. */
};

typedef struct chunk {
    uint8_t type;
    uint64_t record_count, decoded_size;
    exd_span data;
} chunk;

static uint8_t file[MOST_FILE_BYTES + 6 * BLOCK_SIZE];
static const uint8_t zeros[2 * BLOCK_SIZE];
static size_t file_size;

static size_t take_number(exd_span *input, size_t size) {
    size_t number = 0;
    const exd_span bytes = exd_span_take(input, exd_size_min(size, input->size));
    if (bytes.size > 0) memcpy(&number, bytes.data, bytes.size);
    return number;
}

static void put_bytes(exd_span bytes) {
    while (bytes.size > 0) {
        if (file_size % BLOCK_SIZE == 0) file_size += BLOCK_HEADER_SIZE;
        const size_t size = exd_size_min(bytes.size, BLOCK_SIZE - file_size % BLOCK_SIZE);
        memcpy(file + file_size, exd_span_take(&bytes, size).data, size);
        file_size += size;
    }
}

static exd_span hashed(uint64_t *words, size_t count) {
    words[0] = exd_riegeli_hash((exd_span){(uint8_t *)(words + 1), (count - 1) * sizeof *words});
    return (exd_span){(uint8_t *)words, count * sizeof *words};
}

static void put_chunk(chunk next) {
    const size_t start = file_size;
    uint64_t header[] = {0, next.data.size, exd_riegeli_hash(next.data),
                         next.type | next.record_count << 8, next.decoded_size};
    put_bytes(hashed(header, EXD_COUNT_OF(header)));
    put_bytes(next.data);
    size_t end = exd_size_max(file_size, start + next.record_count);
    while (end % BLOCK_SIZE > 0 && end % BLOCK_SIZE <= BLOCK_HEADER_SIZE) end++;
    memset(file + file_size, 0, end - file_size);
    file_size = end;
    for (size_t block = exd_size_round_up(start, BLOCK_SIZE); block < end; block += BLOCK_SIZE)
        memcpy(file + block, hashed((uint64_t[]){0, block - start, end - block}, 3).data, 24);
}

static void pad(size_t short_by) {
    if ((file_size + short_by) % BLOCK_SIZE == 0) return;
    const size_t boundary = exd_size_round_up(file_size + HEADER_SIZE + short_by, BLOCK_SIZE);
    const bool crosses = exd_size_round_up(file_size, BLOCK_SIZE) < boundary;
    const size_t size =
        boundary - short_by - file_size - HEADER_SIZE - (crosses ? BLOCK_HEADER_SIZE : 0);
    put_chunk((chunk){.type = EXD_RIEGELI_PADDING, .data = {zeros, size}});
}

static void put_postscript(size_t footer) {
    uint8_t data[] = "\0\1\x0e\x08...\x10\xde\xc0\xeb\xfe\x84\xce\xc3\xc9\x71";
    memcpy(data + 4,
           (uint8_t[]){footer % 128 | 128, footer / 128 % 128 | 128, (uint8_t)(footer >> 14)}, 3);
    pad(0);
    put_chunk((chunk){.type = EXD_RIEGELI_SIMPLE,
                      .record_count = 1,
                      .decoded_size = 14,
                      .data = {data, sizeof data - 1}});
    pad(0);
}

static void write_file(exd_span input) {
    file_size = 0;
    put_chunk((chunk){.type = EXD_RIEGELI_SIGNATURE, .data = {zeros, 0}});
    while (input.size > 0 && file_size < MOST_FILE_BYTES) {
        const size_t flags = take_number(&input, 1);
        chunk next = {.type = (uint8_t)take_number(&input, 1)};
        next.record_count = take_number(&input, 2) % 1024;
        next.decoded_size = take_number(&input, 2) << (flags & HAS_HUGE_SIZE ? 24 : 0);
        const size_t size = take_number(&input, 2);
        next.data = exd_span_take(&input, exd_size_min(size, input.size));

        if (flags & PADS_FIRST) pad(size % 64);
        const size_t start = file_size;
        put_chunk(next);
        if (flags & IS_FOOTER) put_postscript(start);
        const size_t written = exd_size_max(file_size - start, 1);
        if (flags & FLIPS_BIT) {
            const size_t bit = take_number(&input, 2) % (8 * written);
            file[start + bit / 8] ^= (uint8_t)(1 << bit % 8);
        }
        if (flags & WRECKS_HEADER) memset(file + start, 0, 32);
        if (flags & CUTS_FILE) file_size -= take_number(&input, 1) % written;
    }
}

static exd_error *read_file(void *context, uint64_t offset, uint8_t *bytes, size_t *size) {
    (void)context;
    require(offset <= file_size, "a read starts in the file");
    *size = exd_size_min(*size, file_size - offset);
    memcpy(bytes, file + offset, *size);
    return NULL;
}

static void index_frames(const exd_records *records, exd_block_index *index) {
    for (size_t i = 0, damaged = 0; i < records->count; i++) {
        exd_frame frame = {.record = records->spans[i], .origin = records->origins[i]};
        if (i == exd_next_damaged(records, damaged))
            frame.damage = exd_error_copy(records->damage[damaged++]);
        require(!exd_riegeli_container.index_frame(index, &frame, file_size), "there is memory");
    }
}

/* With `expected`, every record must be that one, or else be damaged where that is. */
static void read_by_index(const exd_block_index *index, const exd_records *expected) {
    exd_block_decoder decoder = {0};
    exd_decoded_block block = {0};
    for (size_t record = 0, damaged = 0; record < index->count;) {
        const exd_block_extent extent = exd_block_of(index, record);
        require(extent.first == record && extent.count > 0 &&
                    extent.offset + extent.size <= file_size &&
                    exd_bytes_before(index, record) < exd_bytes_before(index, record + 1),
                "the blocks lie in the file, and follow one another");
        const bool is_known = exd_block_index_damage(index, record) != NULL;
        static uint8_t copy[sizeof file];
        const exd_stored_block stored = {.extent = extent,
                                         .bytes = memcpy(copy, file + extent.offset, extent.size),
                                         .is_lasting = extent.count % 2 == 0};
        exd_error *error =
            is_known ? NULL : exd_riegeli_container.decode_block(&decoder, &stored, &block);
        require(!error || !expected, "what is read forward is not refused by index");
        exd_error_free(error);
        for (size_t i = 0; expected && i < extent.count; i++) {
            const bool is_damaged = record + i == exd_next_damaged(expected, damaged);
            damaged += is_damaged;
            require(is_damaged == (is_known || block.damage), "the same records are damaged");
            require(is_damaged ||
                        exd_span_equal(exd_decoded_record(&block, i), expected->spans[record + i]),
                    "the records are the same");
        }
        record += extent.count;
    }
    exd_decoded_block_clear(&block);
    exd_block_decoder_clear(&decoder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    write_file((exd_span){data, size});
    const exd_span bytes = {file, file_size};

    exd_block_index index = {0};
    bool is_whole;
    const exd_byte_source source = {.size = file_size, .read = read_file};
    require(!exd_riegeli_container.build_index(&source, &index, &is_whole), "there is memory");
    if (is_whole) read_by_index(&index, NULL);
    exd_block_index_clear(&index);

    test_reading whole;
    exd_error *error = test_read(TEST_TFRECORD, bytes, &test_no_limits, &whole);
    require(!error || error->code == EXD_UNSUPPORTED_MEDIA_TYPE,
            "only a chunk of another type is a failure");
    if (!error) {
        require(whole.input.records.count <= file_size, "a record takes a byte");
        require(test_stream_agrees(bytes, &whole.input, 1 + size % 61 + file_size / 200),
                "the stream agrees");
        index_frames(&whole.input.records, &index);
        read_by_index(&index, &whole.input.records);
    }
    exd_block_index_clear(&index);
    exd_error_free(error);
    test_reading_clear(&whole);
    return 0;
}
