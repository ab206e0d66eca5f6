#include "inputs.h"
#include "tommath.h"

int main(void) {
    unsigned char *bytes = input("photo.rgb", 0);
    static char digits[40000];
    mp_int a, b, modulus, result;
    if (mp_init_multi(&a, &b, &modulus, &result, NULL)) return 1;
    for (int pass = 0; pass < 24; pass++, bytes += 9000) {
        int size = pass % 3 ? 256 : 128, failed = 0;
        bytes[3 * size - 1] |= 1;
        failed |= mp_from_ubin(&a, bytes, size) | mp_from_ubin(&b, bytes + size, size);
        failed |= mp_from_ubin(&modulus, bytes + 2 * size, size) | mp_exptmod(&a, &b, &modulus, &result);
        failed |= mp_gcd(&a, &result, &b) | mp_from_ubin(&a, bytes, 9000) | mp_mul(&a, &a, &b);
        failed |= mp_div(&b, &result, &a, &b) | mp_to_radix(&b, digits, sizeof digits, 0, 10);
        if (failed) return 1;
        puts(digits);
    }
}
