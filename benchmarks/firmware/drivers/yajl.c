// YAJL: JSON is parsed into a tree and written out again, and faulty JSON is refused.
#include "board.h"
#include <string.h>
#include "yajl_gen.h"
#include "yajl_tree.h"

static void write_text(yajl_gen out, const char *text) { yajl_gen_string(out, (const void *)text, strlen(text)); }

static void write_value(yajl_gen out, yajl_val value) {
    if (YAJL_IS_OBJECT(value)) {
        yajl_gen_map_open(out);
        for (size_t i = 0; i < value->u.object.len; i++)
            write_text(out, value->u.object.keys[i]), write_value(out, value->u.object.values[i]);
        yajl_gen_map_close(out);
    } else if (YAJL_IS_ARRAY(value)) {
        yajl_gen_array_open(out);
        for (size_t i = 0; i < value->u.array.len; i++) write_value(out, value->u.array.values[i]);
        yajl_gen_array_close(out);
    } else if (YAJL_IS_STRING(value)) write_text(out, value->u.string);
    else if (YAJL_IS_INTEGER(value)) yajl_gen_integer(out, value->u.number.i);
    else if (YAJL_IS_DOUBLE(value)) yajl_gen_double(out, value->u.number.d);
    else if (YAJL_IS_NULL(value)) yajl_gen_null(out);
    else yajl_gen_bool(out, YAJL_IS_TRUE(value));
}

int main(void) {
    static const char *const texts[] = {
        "{\"net\": {\"port\": 8883, \"tls\": true}, /* a comment */ \"gain\": [-1.25e2, 0.5, null, false],"
        " \"name\": \"caf\\u00e9 \\ud83d\\ude00\\t\xe2\x82\xac\"}",
        "[1, 2", "{\"a\" 1}", "\"\\x\"", "[-]", "\"\xff\"", "[1] 2"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        char error[256];
        yajl_val tree = yajl_tree_parse(texts[i], error, sizeof error);
        EXPECT(!tree == (i > 0));
        if (!tree) {
            say(error);
            continue;
        }
        say_number("port", yajl_tree_get(tree, (const char *[]){"net", "port", NULL}, yajl_t_number)->u.number.i);
        yajl_gen out = yajl_gen_alloc(NULL);
        yajl_gen_config(out, yajl_gen_beautify, 1);
        yajl_gen_config(out, yajl_gen_validate_utf8, 1);
        write_value(out, tree);
        const unsigned char *text;
        size_t size;
        yajl_gen_get_buf(out, &text, &size);
        board_write(text, size);
        yajl_gen_free(out);
        yajl_tree_free(tree);
    }
    return 0;
}
