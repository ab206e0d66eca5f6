// libcbor: a document is built, serialised, loaded and copied, whole and cut short.
#include "board.h"
#include "cbor.h"

static void put(cbor_item_t *map, const char *key, cbor_item_t *value) {
    EXPECT(cbor_map_add(map, (struct cbor_pair){cbor_move(cbor_build_string(key)), cbor_move(value)}));
}

int main(void) {
    cbor_item_t *map = cbor_new_indefinite_map(), *list = cbor_new_definite_array(8);
    cbor_item_t *items[] = {cbor_build_uint8(7),          cbor_build_negint16(999), cbor_build_uint32(70000),
                            cbor_build_uint64(1ull << 40), cbor_build_float2(1.5f),  cbor_build_float4(0.1f),
                            cbor_build_float8(-1e100),     cbor_build_bool(true)};
    for (size_t i = 0; i < COUNT(items); i++) EXPECT(cbor_array_push(list, cbor_move(items[i])));
    cbor_item_t *text = cbor_new_indefinite_string();
    EXPECT(cbor_string_add_chunk(text, cbor_move(cbor_build_string("21 \xc2\xb0"))));
    EXPECT(cbor_string_add_chunk(text, cbor_move(cbor_build_string("C"))));
    put(map, "values", list);
    put(map, "reading", text);
    put(map, "key", cbor_build_tag(24, cbor_move(cbor_build_bytestring((cbor_data) "\1\2\3", 3))));
    put(map, "spare", cbor_new_null());
    unsigned char wire[200], again[200];
    size_t size = cbor_serialize(map, wire, sizeof wire);
    say_hash("wire", wire, size);
    cbor_decref(&map);
    struct cbor_load_result result;
    for (size_t cut = 0; cut < size; cut += 7) {
        EXPECT(!cbor_load(wire, cut, &result));
        say_number("stopped at", result.error.position);
    }
    EXPECT((map = cbor_load(wire, size, &result)) && cbor_map_size(map) == 4);
    cbor_item_t *copy = cbor_copy(map);
    EXPECT(cbor_serialize(copy, again, sizeof again) == size);
    say_hash("copy", again, size);
    cbor_decref(&copy);
    cbor_decref(&map);
    return 0;
}
