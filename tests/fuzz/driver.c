// Calls each kernel of a table on arrays that overlap in many ways, and prints a line for each kernel and mode.
// The modes are the default, traps, rounding down and rounding up. With `default`, or on a small machine, only the first runs.
// With `apart`, each call starts from fresh arrays, and adds a word of its own to the line.
#if defined __x86_64__ || defined __aarch64__
#define HAS_MODES
#define _GNU_SOURCE
#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#endif
int printf(const char *, ...);

typedef unsigned long long Word;
typedef void Kernel(int n, int m, int x, int y, long s, long t, void *a, void *b, void *c);
struct entry { Kernel *run; int size, is_real, is_apart, enters; };
extern const struct entry table[];
void *seen;
const float quiet = __builtin_nanf("");

enum { REACH = 2800, ELEMENTS = 6 * REACH + 800, CALLS = 8 };
static Word memory[ELEMENTS], pristine[6][ELEMENTS], state, noted;

void note(int value) { noted = noted * 31 + (unsigned)value; }
static int draw(int below) { return (int)((unsigned)((state = state * 6364136223846793005u + 1) >> 33) % below); }

static Word *input(const struct entry *e) {
    static char is_made[6];
    int kind = e->is_real ? 4 + e->size / 8 : __builtin_ctz(e->size);
    Word *made = pristine[kind], saved = state;
    state = kind;
    for (int i = 0; !is_made[kind] && i < ELEMENTS; i++) {
        int is_zero = !draw(8), small = is_zero ? 0 : draw(200) - 60;
        Word bits = is_zero ? 0 : draw(2) ? (Word)(long long)small : state ^ state >> 29;
        if (!e->is_real) __builtin_memcpy((char *)made + i * e->size, &bits, e->size);
        else if (e->size == 4) ((float *)made)[i] = small * 0.3f;
        else ((double *)made)[i] = small * 0.3;
    }
    return is_made[kind] = 1, state = saved, made;
}

// A NaN's sign and payload are outside the promise.
static Word checksum(const struct entry *e, const Word *before, int words) {
    Word sum = 0;
    for (int i = 0; i < words; i++) {
        Word each = memory[i];
        if (each == before[i]) continue;
        if (e->is_real && e->size == 8 && each << 1 > 0x7ffull << 53) each = -1;
        for (int half = 0; e->is_real && e->size == 4 && half < 64; half += 32)
            if ((each >> half & 0x7fffffff) > 0x7f800000) each |= 0xffffffffull << half;
        sum = (sum ^ each ^ each >> 31) * 1099511628211u + i;
        memory[i] = before[i];
    }
    return sum;
}

static void call(const struct entry *e) {
    static const int extents[] = {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 33};
    int n = extents[draw(16)], m = extents[draw(16)], spread = draw(5), start[3];
    int strides[] = {m, n, m + 1, n + 1, m - 1, 0, 1, 2, 3, 8, 40, 40, -1, -m, -n}, s = strides[draw(15)], t = strides[draw(15)];
    int near[] = {0, 0, 1, -1, n, m, n - 1, m - 1, 40, draw(600) - 300};
    for (int k = 0; k < 3; k++)
        start[k] = REACH + 400 + (e->is_apart || spread >= 2 || spread == k ? 2 * REACH * k : near[draw(10)]);
    int high[] = {0, 1, -1, 0x7fff, -0x8000}, x = n + 65536 * high[draw(5)], y = m + 65536 * high[draw(5)];
    char *at = (char *)memory;
    seen = 0;
    e->run(n, m, x, y, s, t, at + start[0] * e->size, at + start[1] * e->size, at + start[2] * e->size);
    note(seen == (void *)e->run);
}

#ifdef HAS_MODES
static sigjmp_buf back;
static void stopped(int number) { siglongjmp(back, number); }
static void set_mode(int mode) {
    fesetenv(FE_DFL_ENV);
    if (mode == 1) feenableexcept(FE_DIVBYZERO | FE_INVALID);
    if (mode > 1) fesetround(mode == 2 ? FE_DOWNWARD : FE_UPWARD);
}
#else
#define set_mode(mode) (void)0
#endif

static int wanted;
void enter(void) { set_mode(wanted); }

static void run(const struct entry *e, int mode, int is_apart) {
    int words = ELEMENTS * e->size / 8, calls = is_apart ? 1 : CALLS;
    Word sum = noted = 0, *before = input(e);
    __builtin_memcpy(memory, before, 8 * words);
    state = mode;
#ifdef HAS_MODES
    if (sigsetjmp(back, 1)) return set_mode(0), (void)printf("signal\n");
#endif
    for (int round = 0; round < (mode ? 2 : 5) * CALLS / calls; round++) {
        set_mode(wanted = mode);
        for (int i = 0; i < calls; i++) {
            if (e->enters) set_mode(0);
            call(e);
        }
        set_mode(0);
        Word own = checksum(e, before, words);
        if (is_apart) printf("%llx ", own); else sum = sum * 31 + own;
    }
    printf("%llx\n", sum + noted);
}

int main(int argc, char **argv) {
    int modes = 1, is_apart = 0;
#ifdef HAS_MODES
    is_apart = argc > 1 && *argv[1] == 'a', modes = argc > 1 && !is_apart ? 1 : 4;
    for (const int *each = (int[]){SIGFPE, SIGSEGV, SIGBUS, SIGILL, 0}; *each; each++) signal(*each, stopped);
#endif
    for (const struct entry *e = table; e->run; e++)
        for (int mode = 0; mode < modes; mode++) mode && !e->is_real ? (void)printf("-\n") : run(e, mode, is_apart);
    return 0;
}
