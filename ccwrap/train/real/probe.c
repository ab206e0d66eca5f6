/* Calls a function on recipes, each in a process of its own. probing.py writes the requests and reads the answers.
 *
 * usage: probe LIBRARY.so SYMBOL INDEX < requests
 * The function is SYMBOL, or with an INDEX that is not negative, that entry of the array SYMBOL.
 *
 * Every allocation lies far from all others. A traced library (tracing.py) reports each access before making it,
 * so an allocation is filled as far as it is used, and its extent is learned rather than guessed.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "arguments.h"

enum { BLOCKS = 256, FIELDS = 2048, LOOPS = 1024, SLOTS = 1 << 17, SLOT_BITS = 26, REACH = 12 << 20, STACK_WORDS = 512 };
enum { READ = 1, WRITTEN = 2 };

static struct block {
    long size, before, after;
    int first, count, restored;
    short *field_at; /* by byte of an element, counted from 1 */
} blocks[BLOCKS];
static struct field fields[FIELDS];
static struct slot {
    char *origin, *saved;
    long low, high; /* the bytes that are filled */
    int block;
    struct place place;
} slots[SLOTS];

/* Shared with the child, so that what it touched is known even if it crashes. */
static struct answer {
    long finished, exceptions, nanoseconds, total, last, loops[LOOPS];
    uint64_t digest;
    struct { long low, high, use; } blocks[BLOCKS];
    char touched[FIELDS];
} *answer;

static char *space, *stack_top, result[2], parameters[64];
static long n, calls, budget, first_loop, loop_count, traced, eager, block_count, field_count, slot_count, filled;

static void fill(struct slot *slot, long low, long high) {
    const struct block *block = &blocks[slot->block];
    if (low < -REACH || high > REACH) _exit(1);
    while (slot->low > low || slot->high < high) {
        long at = slot->low > low ? (slot->low -= block->size) : (slot->high += block->size) - block->size;
        if ((filled += block->size) > REACH) _exit(1);
        fill_element(slot->origin + at, at / block->size, fields + block->first, block->count, slot->place, n);
    }
}

static char *new_block(int number, struct place place) {
    if (slot_count == SLOTS) _exit(1);
    long index = slot_count++, skew = index * 1360 % 65536;
    struct slot *slot = &slots[index];
    const struct block *block = &blocks[number];
    *slot = (struct slot){space + (index << SLOT_BITS) + (1 << (SLOT_BITS - 1)) + skew, 0, 0, 0, number, place};
    if (eager) fill(slot, -block->before * block->size, block->after * block->size);
    return slot->origin;
}

void ccwrap_access(char *address, long bytes, int use) {
    uint64_t index = (uint64_t)(address - space) >> SLOT_BITS;
    if (!bytes) return;
    if (bytes < 0) _exit(1);
    if (index >= (uint64_t)slot_count) {
        if (use == WRITTEN && (address < (char *)__builtin_frame_address(0) || address + bytes > stack_top)) _exit(1);
        return;
    }
    struct slot *slot = &slots[index];
    const struct block *block = &blocks[slot->block];
    long low = address - slot->origin, high = low + bytes;
    if (low < slot->low || high > slot->high) fill(slot, low, high);
    __auto_type seen = &answer->blocks[slot->block];
    if (low < seen->low) seen->low = low;
    if (high > seen->high) seen->high = high;
    seen->use |= use;
    if (block->count == 1)
        answer->touched[block->first] = 1;
    else if (use == READ)
        for (long at = low - slot->low, end = at + (bytes < block->size ? bytes : block->size); at < end; at++)
            if (block->field_at[at % block->size]) answer->touched[block->field_at[at % block->size] - 1] = 1;
}

void ccwrap_count(long loop, long instructions) {
    if (loop >= first_loop && loop < first_loop + loop_count) answer->loops[loop - first_loop] += instructions;
    if ((answer->total += instructions) > budget) _exit(1);
}

/* The System V convention: whatever the signature, these registers and stack words hold its arguments. */
static struct frame {
    long integers[6];
    double reals[8];
    struct stack { long words[STACK_WORDS]; } stack;
    int words;
} frame;
struct short_stack { long words[16]; };
struct returned { long integer; double real; };

static void lay_out(char *arguments) {
    int integers = 0, reals = 0;
    for (int i = 0; parameters[i]; i++) {
        long word;
        memcpy(&word, arguments + 8 * i, 8);
        if (parameters[i] == 'b') word = (int8_t)word;
        if (parameters[i] == 'h') word = (int16_t)word;
        int is_real = parameters[i] == 'f' || parameters[i] == 'd';
        if (parameters[i] == 'S' && !traced) {
            long size = blocks[(int)fields[i].b].size;
            if (frame.words + size / 8 + 64 > STACK_WORDS) _exit(1);
            memcpy(frame.stack.words + frame.words, (char *)word, (size_t)size);
            frame.words += (int)(size + 7) / 8;
        } else if (is_real && reals < 8)
            memcpy(&frame.reals[reals++], &word, 8);
        else if (!is_real && integers < 6)
            frame.integers[integers++] = word;
        else
            frame.stack.words[frame.words++] = word;
    }
}

#define CALL(type)                                                                                                     \
    ((struct returned(*)(long, long, long, long, long, long, double, double, double, double, double, double, double,   \
                         double, type))function)(i[0], i[1], i[2], i[3], i[4], i[5], r[0], r[1], r[2], r[3], r[4],     \
                                                 r[5], r[6], r[7], *(type *)&frame.stack)

static uint64_t call(void *function) {
    const long *i = frame.integers;
    const double *r = frame.reals;
    struct returned value = frame.words <= 16 ? CALL(struct short_stack) : CALL(struct stack);
    uint64_t bits = 0;
    size_t size = strchr("bB", *result) ? 1 : strchr("hH", *result) ? 2 : strchr("iIf", *result) ? 4 : 8;
    if (!strchr("-P", *result)) memcpy(&bits, strchr("fd", *result) ? (void *)&value.real : &value.integer, size);
    return bits;
}

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* The quickest of a few samples, each long enough to hide the clock's own cost. */
static long time_of_call(void *function) {
    long best = INT64_MAX, repeats = 1;
    for (int samples = 0; samples < 2;) {
        long start = now();
        for (long i = 0; i < repeats; i++) {
            for (struct slot *slot = slots; i % calls == 0 && slot < slots + slot_count; slot++)
                if (slot->saved) memcpy(slot->origin + slot->low, slot->saved, (size_t)(slot->high - slot->low));
            call(function);
        }
        long spent = now() - start;
        if (spent < 30000) {
            repeats *= 4;
            continue;
        }
        samples++;
        if (spent / repeats < best) best = spent / repeats;
    }
    return best + 1;
}

static void try(void *function) {
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {3, 0}}, NULL);
    stack_top = __builtin_frame_address(0);
    for (struct block *block = blocks; block < blocks + block_count; block++) {
        block->field_at = calloc((size_t)block->size, sizeof(short));
        for (int f = block->first; f < block->first + block->count; f++)
            for (long copy = 0; copy < fields[f].copies; copy++)
                block->field_at[fields[f].offset + copy * fields[f].stride] = (short)(f + 1);
    }
    char *arguments = new_block(0, (struct place){1, 0});
    fill(slots, 0, blocks[0].size);
    lay_out(arguments);
    for (struct slot *slot = slots; !traced && slot < slots + slot_count; slot++) {
        size_t bytes = (size_t)(slot->high - slot->low);
        if (blocks[slot->block].restored) slot->saved = memcpy(malloc(bytes), slot->origin + slot->low, bytes);
    }
    feclearexcept(FE_ALL_EXCEPT);
    for (long i = 0; i < calls; i++) {
        long before = answer->total;
        answer->digest = call(function);
        answer->last = answer->total - before;
    }
    answer->exceptions = fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT);
    for (struct slot *slot = slots; eager && slot < slots + slot_count; slot++)
        for (long at = slot->low; at < slot->high; at += 8) {
            uint64_t word;
            memcpy(&word, slot->origin + at, 8);
            answer->digest = mixed(answer->digest ^ word);
        }
    if (!traced) answer->nanoseconds = time_of_call(function);
    answer->finished = 1;
    _exit(0);
}

static int read_request(void) {
    if (scanf("%ld %ld %ld %ld %ld %ld %ld %1s %63s %ld", &n, &calls, &budget, &traced, &eager, &first_loop, &loop_count,
              result, parameters, &block_count) != 10 || block_count > BLOCKS || loop_count > LOOPS)
        return 0;
    field_count = 0;
    for (struct block *b = blocks; b < blocks + block_count; b++) {
        b->first = (int)field_count;
        if (scanf("%ld %ld %ld %d %d", &b->size, &b->before, &b->after, &b->restored, &b->count) != 5) return 0;
        if ((field_count += b->count) > FIELDS) return 0;
        for (struct field *f = fields + b->first; f < fields + field_count; f++)
            if (scanf("%ld %ld %ld %c %c %lf %lf", &f->offset, &f->copies, &f->stride, &f->type, &f->kind, &f->a,
                      &f->b) != 7)
                return 0;
    }
    return 1;
}

static void print_answer(void) {
    printf("%ld %ld %ld %ld %ld %lu;", answer->finished, answer->exceptions, answer->nanoseconds, answer->total,
           answer->last, answer->digest);
    for (int i = 0; i < loop_count; i++) printf(" %ld", answer->loops[i]);
    putchar(';');
    for (int i = 0; i < block_count; i++)
        printf(" %ld %ld %ld", answer->blocks[i].low, answer->blocks[i].high, answer->blocks[i].use);
    putchar(';');
    for (int i = 0; i < field_count; i++) putchar('0' + answer->touched[i]);
    putchar('\n');
}

int main(int argc, char **argv) {
    if (argc != 4) return fputs("usage: probe LIBRARY.so SYMBOL INDEX < requests\n", stderr), 2;
    void *library = dlopen(argv[1], RTLD_NOW), *function = library ? dlsym(library, argv[2]) : NULL;
    if (!function) return fprintf(stderr, "probe: %s\n", dlerror()), 2;
    if (atoi(argv[3]) >= 0) function = ((void **)function)[atoi(argv[3])];
    /* A fixed address, so that the digests of two processes agree about pointers. */
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    space = mmap((void *)((size_t)1 << 44), (size_t)SLOTS << SLOT_BITS, PROT_READ | PROT_WRITE, flags, -1, 0);
    answer = mmap(NULL, sizeof *answer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (space == MAP_FAILED || answer == MAP_FAILED) return perror("probe: mmap"), 2;
    madvise(space, (size_t)SLOTS << SLOT_BITS, MADV_NOHUGEPAGE);
    prctl(PR_SET_DUMPABLE, 0); /* crashes are routine, and must leave no core files */
    while (read_request()) {
        memset(answer, 0, sizeof *answer);
        pid_t child = fork();
        if (child < 0) return perror("probe: fork"), 2;
        if (!child) try(function);
        waitpid(child, NULL, 0);
        print_answer();
    }
    return !feof(stdin);
}
