// http-parser: requests and responses arrive whole and then in pieces of five bytes.
#include "board.h"
#include "http_parser.h"
#include <string.h>

static int piece(http_parser *parser, const char *at, size_t size) { return board_write(at, size), say("|"), 0; }

static int complete(http_parser *parser) {
    say_number(http_method_str(parser->method), parser->status_code + http_should_keep_alive(parser));
    return 0;
}

int main(void) {
    static const char *const messages[] = {
        "GET /status?unit=C#top HTTP/1.1\r\nHost: boiler\r\nConnection: keep-alive, upgrade\r\n\r\n",
        "POST /firmware HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n5;x=1\r\nhello\r\n0\r\nSum: 7\r\n\r\n",
        "HTTP/1.0 404 Not Found\r\nContent-Length: 4\r\nConnection: close\r\n\r\ngone",
        "M-SEARCH * HTTP/1.1\r\nMan: discover\r\n folded\r\n\r\n",
        "PUT / HTTP/1.1\r\nContent-Length: 1x\r\n\r\n",
        "GOT / HTTP/1.1\r\n\r\n"};
    static const http_parser_settings settings = {.on_url = piece, .on_status = piece, .on_header_field = piece,
                                                  .on_header_value = piece, .on_body = piece,
                                                  .on_message_complete = complete};
    for (size_t i = 0; i < 2 * COUNT(messages); i++) {
        http_parser parser;
        http_parser_init(&parser, HTTP_BOTH);
        for (const char *at = messages[i / 2]; *at && !parser.http_errno;)
            at += http_parser_execute(&parser, &settings, at, strnlen(at, i % 2 ? 5 : 500));
        EXPECT(!parser.http_errno == (i < 8));
        say(http_errno_description(parser.http_errno));
    }
    static const char address[] = "coap://user@[fe80::1]:5683/a/b?c=d#e";
    struct http_parser_url url;
    http_parser_url_init(&url);
    EXPECT(http_parser_parse_url(address, sizeof address - 1, 0, &url) == 0 && url.port == 5683);
    say_hash("url", &url, sizeof url);
    return 0;
}
