// MicroPython's core, as a port with no hardware. Its heap is small enough for the collector to run.
#include "board.h"
#include "py/compile.h"
#include "py/gc.h"
#include "py/runtime.h"
#include "py/stackctrl.h"
#include <setjmp.h>

static const char script[] =
    "import math, ustruct, array\n"
    "class Sensor:\n"
    "    def __init__(self, name): self.name = name\n"
    "    def __enter__(self): return self\n"
    "    def __exit__(self, *why): print('closed', self.name, why[0])\n"
    "    def read(self, count=3, *, step=1):\n"
    "        yield from range(0, count * step, step)\n"
    "class Probe(Sensor):\n"
    "    def read(self, **options): return [x * x for x in super().read(5, **options) if x % 3]\n"
    "with Probe('p') as probe: print(probe.read(step=2))\n"
    "table = {word: len(word) for word in 'the quick brown fox jumps'.split()}\n"
    "print(sorted(table.items(), key=lambda item: (-item[1], item[0])), sorted({1, 2, 3} ^ {3, 4}))\n"
    "print(3 ** 80 // 7 ** 20, -(1 << 70) & 0xFFFFFFFFFFFFFFFFFFFF, divmod(-7, 2), int('ff', 16))\n"
    "print('{:>8.3f}|{!r}|{:#x}'.format(math.sqrt(2), 'a\\n', 255), '%5d %s' % (42, b'\\x00z'), 'h\\u00e9llo'[1:4])\n"
    "print(ustruct.unpack('<hBf', ustruct.pack('<hBf', -2, 200, 0.25)), array.array('h', range(4)), bytearray(2))\n"
    "try:\n"
    "    table['dog']\n"
    "except (ValueError, KeyError) as error: print(repr(error))\n"
    "finally: print(sum(len(str(list(range(n)))) for n in range(150)))\n"
    "try: exec('x = = 1')\n"
    "except SyntaxError as error: print(error, eval('max(zip((1, 2), \"ab\"))'))\n";

void mp_hal_stdout_tx_strn_cooked(const char *text, size_t count) { board_write(text, count); }
void nlr_jump_fail(void *exception) { fail(__LINE__); }
mp_import_stat_t mp_import_stat(const char *path) { return MP_IMPORT_STAT_NO_EXIST; }
mp_lexer_t *mp_lexer_new_from_file(const char *path) { mp_raise_OSError(2); }

void gc_collect(void) {
    jmp_buf registers;
    setjmp(registers);
    gc_collect_start();
    gc_collect_root((void **)registers, (void **)MP_STATE_THREAD(stack_top) - (void **)registers);
    gc_collect_end();
}

// Not inlined, so that all its variables lie in the part of the stack that the collector reads.
__attribute__((noinline)) static int run(void) {
    static long heap[8192];
    gc_init(heap, heap + COUNT(heap));
    mp_init();
    nlr_buf_t handler;
    if (nlr_push(&handler)) return mp_obj_print_exception(&mp_plat_print, handler.ret_val), 1;
    mp_lexer_t *lexer = mp_lexer_new_from_str_len(MP_QSTR___main__, script, sizeof script - 1, 0);
    mp_parse_tree_t tree = mp_parse(lexer, MP_PARSE_FILE_INPUT);
    mp_call_function_0(mp_compile(&tree, MP_QSTR___main__, MP_EMIT_OPT_NONE, false));
    nlr_pop();
    return 0;
}

int main(void) {
    mp_stack_set_top(__builtin_frame_address(0));
    EXPECT(run() == 0);
    return 0;
}
