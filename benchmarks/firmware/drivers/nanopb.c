// nanopb: a sensor's report is encoded and decoded. The lists of fields are as its generator would write them.
#include "board.h"
#include "pb_decode.h"
#include "pb_encode.h"

typedef struct {
    int32_t offset;
    float value;
    uint64_t time;
} Sample;
#define Sample_FIELDLIST(X, a)                                                                                         \
    X(a, STATIC, REQUIRED, SINT32, offset, 1) X(a, STATIC, SINGULAR, FLOAT, value, 2)                                  \
    X(a, STATIC, SINGULAR, FIXED64, time, 3)
#define Sample_CALLBACK NULL
#define Sample_DEFAULT NULL
PB_BIND(Sample, Sample, AUTO)

typedef PB_BYTES_ARRAY_T(8) Key;
typedef struct {
    char name[16];
    bool has_level;
    int64_t level;
    pb_size_t samples_count;
    Sample samples[4];
    pb_size_t counts_count;
    uint32_t counts[6];
    pb_size_t which_state;
    union {
        bool idle;
        Key key;
    } state;
    pb_callback_t note;
} Report;
#define Report_FIELDLIST(X, a)                                                                                         \
    X(a, STATIC, SINGULAR, STRING, name, 1) X(a, STATIC, OPTIONAL, INT64, level, 2)                                    \
    X(a, STATIC, REPEATED, MESSAGE, samples, 3) X(a, STATIC, REPEATED, UINT32, counts, 4)                              \
    X(a, STATIC, ONEOF, BOOL, (state, idle, state.idle), 5) X(a, STATIC, ONEOF, BYTES, (state, key, state.key), 6)     \
    X(a, CALLBACK, SINGULAR, STRING, note, 300)
#define Report_CALLBACK pb_default_field_callback
#define Report_DEFAULT NULL
#define Report_samples_MSGTYPE Sample
PB_BIND(Report, Report, 2)

static bool write_note(pb_ostream_t *stream, const pb_field_t *field, void *const *context) {
    return pb_encode_tag_for_field(stream, field) && pb_encode_string(stream, (const pb_byte_t *)"battery low", 11);
}

static bool read_note(pb_istream_t *stream, const pb_field_t *field, void **context) {
    char note[16] = "";
    if (stream->bytes_left >= sizeof note || !pb_read(stream, (pb_byte_t *)note, stream->bytes_left)) return false;
    return say(note), true;
}

static size_t encode(Report *report, pb_byte_t wire[200]) {
    pb_ostream_t stream = pb_ostream_from_buffer(wire, 200);
    report->note.funcs.encode = write_note;
    EXPECT(pb_encode_ex(&stream, &Report_msg, report, PB_ENCODE_DELIMITED));
    say_hash("wire", wire, stream.bytes_written);
    return stream.bytes_written;
}

int main(void) {
    static Report report = {"boiler", true, -5000000000, 2, {{-3, 1.5f, 1ull << 40}, {70000}}, 3, {1, 300, 1u << 31},
                            6, {.key = {3, {9, 8, 7}}}};
    pb_byte_t wire[200];
    size_t size = encode(&report, wire);
    for (size_t damaged = 0; damaged <= size; damaged++) { // and at last none
        wire[damaged] ^= 0x85;
        pb_istream_t stream = pb_istream_from_buffer(wire, size);
        report.note.funcs.decode = read_note;
        if (pb_decode_ex(&stream, &Report_msg, &report, PB_DECODE_DELIMITED)) encode(&report, (pb_byte_t[200]){0});
        else say(PB_GET_ERROR(&stream));
        wire[damaged] ^= 0x85;
    }
    EXPECT(report.level == -5000000000 && report.samples[1].offset == 70000 && report.state.key.bytes[2] == 7);
    return 0;
}
