// BearSSL: a client checks a server's chain of certificates, and they talk over TLS 1.2 with ECDHE and AES-GCM.
#include "board.h"
#include "chain-ec.h"
#include "key-ec.h"

static br_ssl_client_context client;
static br_ssl_server_context server;
static unsigned char issuer[200];
static size_t issuer_size;

static void note_issuer(void *context, const void *bytes, size_t count) {
    memcpy(issuer + issuer_size, bytes, count);
    issuer_size += count;
}

static void set_client_up(void) {
    static br_x509_decoder_context decoder;
    static br_x509_trust_anchor anchor;
    static br_x509_minimal_context checker;
    static const uint16_t suites[] = {BR_TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
                                      BR_TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256};
    issuer_size = 0;
    br_x509_decoder_init(&decoder, note_issuer, NULL);
    br_x509_decoder_push(&decoder, CHAIN[1].data, CHAIN[1].data_len);
    anchor = (br_x509_trust_anchor){{issuer, issuer_size}, BR_X509_TA_CA, *br_x509_decoder_get_pkey(&decoder)};
    br_x509_minimal_init(&checker, &br_sha256_vtable, &anchor, 1);
    br_x509_minimal_set_hash(&checker, br_sha256_ID, &br_sha256_vtable);
    br_x509_minimal_set_ecdsa(&checker, &br_ec_all_m15, br_ecdsa_i15_vrfy_asn1);
    br_x509_minimal_set_rsa(&checker, br_rsa_i15_pkcs1_vrfy);
    br_x509_minimal_set_time(&checker, 2020 * 365, 0);
    br_ssl_client_zero(&client);
    br_ssl_engine_context *engine = &client.eng;
    br_ssl_engine_set_versions(engine, BR_TLS12, BR_TLS12);
    br_ssl_engine_set_suites(engine, suites, COUNT(suites));
    br_ssl_engine_set_hash(engine, br_sha256_ID, &br_sha256_vtable);
    br_ssl_engine_set_prf_sha256(engine, br_tls12_sha256_prf);
    br_ssl_engine_set_ec(engine, &br_ec_all_m15);
    br_ssl_engine_set_ecdsa(engine, br_ecdsa_i15_vrfy_asn1);
    br_ssl_engine_set_default_aes_gcm(engine);
    br_ssl_engine_set_default_chapol(engine);
    br_ssl_engine_set_x509(engine, &checker.vtable);
}

static int carry(br_ssl_engine_context *from, br_ssl_engine_context *to) {
    size_t ready, room;
    unsigned char *source = br_ssl_engine_sendrec_buf(from, &ready), *target = br_ssl_engine_recvrec_buf(to, &room);
    if (!source || !target) return 0;
    size_t count = ready < room ? ready : room;
    say_hash("wire", memcpy(target, source, count), count);
    br_ssl_engine_sendrec_ack(from, count);
    br_ssl_engine_recvrec_ack(to, count);
    return 1;
}

static void settle(void) {
    while (carry(&client.eng, &server.eng) || carry(&server.eng, &client.eng)) {}
    EXPECT(!br_ssl_engine_last_error(&client.eng) && !br_ssl_engine_last_error(&server.eng));
}

static void tell(br_ssl_engine_context *from, br_ssl_engine_context *to, const char *text) {
    size_t count;
    memcpy(br_ssl_engine_sendapp_buf(from, &count), text, strlen(text) + 1);
    br_ssl_engine_sendapp_ack(from, strlen(text) + 1);
    br_ssl_engine_flush(from, 0);
    settle();
    say((char *)br_ssl_engine_recvapp_buf(to, &count));
    br_ssl_engine_recvapp_ack(to, count);
}

static void converse(void) {
    static unsigned char buffers[2][BR_SSL_BUFSIZE_BIDI];
    set_client_up();
    br_ssl_engine_context *engines[] = {&client.eng, &server.eng};
    for (int i = 0; i < 2; i++) {
        br_ssl_engine_set_buffer(engines[i], buffers[i], sizeof buffers[i], 1);
        br_ssl_engine_inject_entropy(engines[i], "not random" + i, 8);
    }
    EXPECT(br_ssl_client_reset(&client, "localhost", 0) && br_ssl_server_reset(&server));
    settle();
    tell(&client.eng, &server.eng, "what is the temperature?");
    tell(&server.eng, &client.eng, "21 degrees");
    br_ssl_engine_close(&client.eng);
    settle();
    EXPECT(br_ssl_engine_current_state(&server.eng) == BR_SSL_CLOSED);
}

int main(void) {
    br_ssl_server_init_minf2g(&server, CHAIN, CHAIN_LEN, &EC);
    converse();
    br_ssl_server_init_minf2c(&server, CHAIN, CHAIN_LEN, &EC);
    converse();
    return 0;
}
