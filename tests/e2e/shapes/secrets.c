// Code in which clang makes no branch of a secret. Each function has no loop, or loops that only its counts decide.
typedef unsigned u32;
typedef unsigned char u8;
static u32 mask_of(u32 bit) { return -(bit & 1); }
static u32 equal(u32 a, u32 b) { return -(u32)(a == b); }
static u32 choose(u32 mask, u32 a, u32 b) { return (a & mask) | (b & ~mask); }

u32 pick(u32 secret, u32 a, u32 b) { return secret ? a : b; }
u32 pick_masked(u32 secret, u32 a, u32 b) { return choose(equal(secret, 7), a, b); }
u32 pick_loaded(u32 s, u32 a, u32 b, u32 c, const u32 *p) { return choose(equal(s, 0), p[1], c) + choose(equal(s, 0), 100, b); }
u32 pick_computed(u32 secret, u32 a, u32 b) { return secret > 9 ? a + 3 : b ^ a; }
u32 reduce(u32 x, u32 modulus) { if (x >= modulus) x -= modulus; return x; }
u32 reduce_masked(u32 x, u32 modulus) { return x - (modulus & -(u32)(x >= modulus)); }
u32 both(u32 a, u32 b) { return a == 3 && b < 9; }
u32 either(u32 a, u32 b, u32 c) { return a > c || b == c ? a : b; }
u32 doubled(u32 x) { u32 y = x << 1; if (x & 0x80) y ^= 0x11b; return y; }
int clamped(int x, int low, int high) { return x < low ? low : x > high ? high : x; }
int magnitude(int x) { return x < 0 ? -x : x; }
void stored(u32 *to, u32 secret, u32 a, u32 b) { if (secret & 4) *to = a; else *to = b; }
void updated(u32 *p, u32 secret) { u32 x = *p; if (secret) x = *p + 1; else x = *p * 2; p[1] = x; }
void swapped(u32 *a, u32 *b, u32 secret) { u32 x = *a, y = *b; if (secret) { u32 t = x; x = y, y = t; } *a = x, *b = y; }
u32 coded(u32 c) { u32 x = c < 26 ? c + 65 : c + 71; return x == 123 ? 48 : x; }
u32 chained(u32 s, u32 a) { u32 flag = s > 5 ? 1 : 0, x = flag ? a : 2; return flag ? x + 9 : x; }
void swap_masked(u32 *a, u32 *b, int n, u32 bit) {
    for (int i = 0; i < n; i++) { u32 t = mask_of(bit) & (a[i] ^ b[i]); a[i] ^= t, b[i] ^= t; }
}
u32 look_up(const u32 *table, int n, u32 secret) {
    u32 found = 0;
    for (int i = 0; i < n; i++) found |= table[i] & equal(i, secret);
    return found;
}
int compared(const u8 *a, const u8 *b, int n) {
    u32 result = 0, done = 0;
    for (int i = 0; i < n; i++) result = choose(done, result, a[i] - b[i]), done |= ~equal(a[i], b[i]);
    return result;
}
u32 power(u32 base, u32 secret) {
    u32 result = 1;
    for (int i = 0; i < 32; i++, secret >>= 1, base *= base) { u32 next = result * base; result = secret & 1 ? next : result; }
    return result;
}
u32 checksum(const u8 *p, int n) {
    u32 sum = 0;
    for (int i = 0; i < n; i++) { sum ^= p[i]; if (sum & 1) sum = sum >> 1 ^ 0xedb88320; else sum >>= 1; }
    return sum;
}
