"""The trials for size inside one compile, and inside the linker."""

import json
import re

import pytest

from ccwrap.size.objects import Object
from tests.fuzz.programs import relatives
from tests.support import cross
from tests.support.project import CCWRAP
from tests.support.sized import linked_output, output

HEAD = """int printf(const char *, ...);
volatile int seen[8];
__attribute__((noinline)) int note(int a, int b) { return seen[a & 7] += b; }
__attribute__((noinline)) int other(int a, int b) { return seen[b & 7] ^= a; }
"""
WALK = """int NAME(struct port *p, int n) {
    int total = FIRST;
    for (int i = 0; i < n; i++) {
        total += CALLEE(p->FIELD + i, total ^ 77) / DIVISOR;
        if (total & 4) note(total, n), seen[2] = seen[3] + seen[5];
        else if (total & 64) seen[4] += note(n, i) * seen[1];
        if (seen[6] > n) seen[7] = note(i, seen[0] - total);
    }
    return total;
}
"""


def _walks(**differences):
    text = HEAD + "struct port { int z, a, b, c; } ports = {0, 3, 5, 9};"
    for number, name in enumerate(["one", "two", "three"]):
        words = {"NAME": name, "FIRST": 1, "CALLEE": "note", "FIELD": "a", "DIVISOR": 7}
        words |= {word: values[number] for word, values in differences.items()}
        text += re.sub("|".join(words), lambda word, words=words: str(words[word[0]]), WALK)
    return f"""{text} int (*volatile all[])(struct port *, int) = {{one, two, three}};
    int main(int argc, char **argv) {{
        for (int i = 0; i < 9; i++) printf("%d %d ", all[i / 3] == all[i % 3], all[i % 3](&ports, i + argc));
        return 0;
    }}"""


def _built(project, text, machine, *flags):
    """Clang's object and ours, which print the same, and each function's steps."""
    flags = ["-Oz", "-ffunction-sections", *cross.FLAGS[machine], *flags, project.write("case.c", text)]
    plain, ours = project.plain(*flags), project.compile(*flags)
    assert output(project, ours, machine) == output(project, plain, machine)
    rows = project.explain("-c", *flags)
    return Object(plain), Object(ours), {name: row["plan"].get("steps", []) for name, row in rows.items()}


@pytest.mark.parametrize("machine", ["x86-64", "cortex-m4", "wasm32"])
def test_similar_functions_share_a_body_and_keep_their_addresses(project, machine):
    text = _walks(FIRST=[1, 20, 300], CALLEE=["note", "other", "note"], FIELD="abc")
    plain, ours, steps = _built(project, text, machine)
    assert all("share(one.shared)" in steps[name] for name in ("one", "two", "three"))
    assert ours.size.fixed < 0.85 * plain.size.fixed and ours.exported == plain.exported


def test_a_divisor_stays_a_constant_and_an_inline_function_keeps_its_body(project):
    assert "one.shared" not in _built(project, _walks(DIVISOR=[7, 11, 13]), "cortex-m4")[1].functions
    text = re.sub(r"int (one|two|three)\(", r"inline \g<0>", _walks(FIRST=[1, 20, 300]))
    ours = Object(project.compile("-Oz", project.write("case.cpp", text)))
    assert len(ours.exported) > 6 and not any(".shared" in name for name in ours.functions)


def test_of_two_calls_of_one_function_only_that_which_shrinks_is_inlined(project):
    text = f"""{HEAD} struct box {{ int kind, a, b; }};
    int unpack(struct box *box) {{ return box->kind == 1 ? box->a : box->kind == 2 ? box->b * box->a : box->b - box->kind * box->a; }}
    int known(int a) {{ struct box box = {{1, a, 12345}}; return unpack(&box) + 1; }}
    int unknown(struct box *box) {{ return unpack(box) + 1; }}
    int main(int argc, char **argv) {{ return printf("%d %d", known(argc), unknown((struct box *)seen)), 0; }}"""
    plain, ours, steps = _built(project, text, "cortex-m4")
    assert "inline(unpack)" in steps["known"] and "inline(unpack)" not in steps["unknown"]
    assert ours.functions["known"] < plain.functions["known"] / 2
    kept = _built(project, text.replace("int unpack", "__attribute__((noinline)) int unpack"), "cortex-m4")[2]
    assert "inline(unpack)" not in kept["known"]


def test_a_mask_does_not_become_a_branch_by_inlining(project):
    text = """static unsigned pick(unsigned mask, const unsigned *p) { return p[0] ^ (mask & (p[0] ^ p[1])); }
    __attribute__((noinline)) unsigned opaque(unsigned, const unsigned *);
    unsigned a(unsigned s, unsigned x, unsigned y) { unsigned p[] = {x, y}; return pick(-(s > 9), p); }
    unsigned b(unsigned s, unsigned x) { unsigned p[] = {x, 1665}; return pick(-(s & 1), p); }
    unsigned c(unsigned s) { unsigned p[] = {0, 1665}; return pick(-(s == 3), p); }
    unsigned d(unsigned s, const unsigned *p) { return pick(s, p) + pick(s + 1, p + 2); }"""
    flags = "-Oz", "-ffunction-sections", *cross.FLAGS["riscv32"], project.write("case.c", text)
    plain, ours = (project.code(each) for each in (project.plain(*flags), project.compile(*flags, CCWRAP_CANDIDATES=8)))
    assert all(code.count("\tb") <= plain.get(name, "").count("\tb") for name, code in ours.items())


def test_a_chain_of_tail_calls_through_similar_functions_stays_flat(project):
    body = "(long n, long a, long b, long c, long d) { WORK if (!n) return a; return NEXT(n - 1, b, c, d, a ^ SALT); }"
    work = "seen[1] += X; seen[2] ^= Y; seen[3] -= Z; seen[n & 7] *= seen[a & 7] + seen[b & 7] * seen[c & 7];" * 2
    text = HEAD + "long odd(long, long, long, long, long);"
    for name, after, (salt, x, y, z) in ("even", "odd", "1234"), ("odd", "even", "5678"):
        own = body.replace("WORK", work).replace("NEXT", after).replace("SALT", salt)
        text += f"__attribute__((noinline)) long {name}" + own.replace("X", x).replace("Y", y).replace("Z", z)
    _built(
        project, text + 'int main(int argc, char **v) { printf("%ld", even(3000000L * argc, 1, 2, 3, 4)); }', "x86-64"
    )


def test_a_table_is_narrowed_only_where_nothing_can_see_its_elements(project):
    numbers = ", ".join(str(n * n % 199 - 99) for n in range(64))
    text = f"""{HEAD} static const int hidden[] = {{{numbers}}}, passed[] = {{{numbers}, 1}};
    const int shown[] = {{{numbers}, 2}}, *volatile kept;
    int main(int argc, char **argv) {{
        kept = passed;
        for (int i = argc; i < 64; i++) printf("%d %d %d %d", hidden[i], passed[i], shown[i], kept[i]);
        return 0;
    }}"""
    ours = _built(project, text, "cortex-m4")[1]
    listed = project.ok(f"llvm-nm-{project.major}", "-S", "-td", project.write("ours.o", ours.content))
    sizes = {name: int(size) for size, name in re.findall(r"(\d+) [rR] (\w+)", listed)}
    assert sizes == {"hidden": 64, "passed": 260, "shown": 260}


def test_riscv_shares_saves_and_repeats_with_no_new_symbol_and_the_same_code_under_g(each_clang):
    crowd = "int f{0}(int x) {{ int {1}; return note({2}, {0}) + 1; }}"
    names = [[f"v{n}" for n in range(count)] for count in (*range(1, 14), *range(1, 14))]
    text = HEAD + "".join(
        crowd.format(
            k,
            ", ".join(f"{v} = {'note' if k > 12 else 'other'}(x, {n}) * {k + 2}" for n, v in enumerate(own)),
            " * ".join(own),
        )
        for k, own in enumerate(names)
    )
    calls = "".join(f'printf("%d", f{k}(argc));' for k in range(len(names)))
    text += f"int main(int argc, char **argv) {{ {calls} return 0; }}"
    plain, ours, steps = _built(each_clang, text, "riscv32", "-fwrapv", "-fomit-frame-pointer")
    assert "share-saves" in steps["f12"] and "OUTLINED_FUNCTION_R0" in ours.functions
    assert ours.needed == plain.needed and ours.size.fixed < 0.95 * plain.size.fixed
    flags = "-Oz", "-ffunction-sections", "-fwrapv", "-fomit-frame-pointer", *cross.FLAGS["riscv32"], "case.c"
    if Object(each_clang.plain("-g", *flags)).functions == plain.functions:  # which is not so with clang 22
        assert Object(each_clang.compile("-g", *flags)).functions == ours.functions
    for flag in "-funwind-tables", "-mno-relax", "-mno-outline":
        assert not {"ccwrap.saves", "OUTLINED_FUNCTION_R0"} & Object(each_clang.compile(flag, *flags)).functions.keys()


@pytest.mark.parametrize(("machine", "lto"), [("cortex-m4", "-flto"), ("riscv32", "-flto"), ("x86-64", "-flto=thin")])
def test_the_linker_makes_a_smaller_image_with_the_same_results(project, machine, lto):
    project.write("case.c", relatives.generate(3))
    sizes, printed = [], []
    for compiler in project.clang, CCWRAP:
        printed.append(linked_output(project.ok, compiler, machine, project.folder, "-Oz", lto, "case.c")[1])
        sizes.append(int(project.ok(f"llvm-size-{project.major}", "image").split()[6]))
    assert printed[0] == printed[1] and sizes[1] < sizes[0] and project.stats()["planned_functions"]


def test_a_link_is_for_size_if_its_code_is_and_heeds_the_settings(project):
    project.ok(CCWRAP, "-Oz", "-flto", "-c", project.write("case.c", _walks(FIRST=[1, 20, 300])))
    link = "-flto", "-fuse-ld=lld", "case.o", "-o", "app"

    def image(compiler, *flags, **env):
        project.ok(compiler, *flags, *link, **env)
        return project.read("app")

    assert b"one.shared" in image(CCWRAP)
    for env in {"CCWRAP_EXCLUDE": "two"}, {"CCWRAP_CANDIDATES": 0}:
        assert image(CCWRAP, "-Oz", **env) == image(project.clang, "-Oz")
    report = json.loads(project.ok(CCWRAP, "explain", "--json", "--", "-Oz", *link))
    assert report["files"][0]["bytes"][1] < report["files"][0]["bytes"][0]
    assert "share(one.shared)" in next(row for row in report["functions"] if row["name"] == "two")["plan"]["steps"]
    digest = next(row["hash"] for row in report["functions"] if row["name"] == "main")
    for selector, has_trials in (f'hash = "{digest}"\n', True), ("", False):  # as tune writes it, and by hand
        project.lock(main=f'{selector}objective = "size"\npasses = ["instcombine"]')
        assert (b"one.shared" in image(CCWRAP, "-Oz")) == has_trials


def test_what_the_code_generator_says_is_said_once_and_as_clang_says_it(project):
    text = _walks(FIRST=[1, 20, 300]) + 'void loud(void) { __asm__(".print \\"printed\\"\\n.warning \\"warned\\""); }'
    project.write("case.c", text)
    project.assert_like_clang("$CC -Oz -c case.c", planned=["case.o"], runs=1)


def test_the_step_trials_adds_them_to_an_entry_of_the_lock_file(project):
    project.write("case.c", _walks(FIRST=[1, 20, 300]))
    for steps, is_shared in ('"merge"', False), ('"merge", "trials"', True):
        project.write(
            "ccwrap.lock", f'[[file]]\nname = "case.c"\nsteps = [{steps}]\nfunctions = {{ main = "no-licm" }}'
        )
        assert ("one.shared" in Object(project.compile("-Oz", "case.c")).functions) == is_shared


def test_a_jump_becomes_a_call_only_where_its_chain_is_known_to_end(project):
    text = HEAD + "int (*volatile next)(int, int) = note;"
    for name, callee in ("ends", "other"), ("unknown", "next"), ("leads_on", "unknown"), ("recurs", "back"):
        text += f"int back(int, int); __attribute__((noinline)) int {name}(int a, int b) {{ return {callee}(note(b, 3), a); }}"
    text += """__attribute__((noinline)) int back(int a, int b) { return b > 0 ? recurs(b - 1, a) : a; }
    int main(int argc, char **v) { printf("%d %d", ends(argc, 2) + leads_on(1, 2), recurs(2000000, argc)); return 0; }"""
    steps = _built(project, text, "cortex-m4", "-fomit-frame-pointer", "-fwrapv")[2]
    assert [name for name in steps if "no-tail-calls" in steps[name]] == ["ends"]


def test_a_link_for_webassembly_is_clangs_own(project):
    command = "$CC --target=wasm32 -Oz -flto -nostdlib -Wl,--no-entry,--export-all kernel.c -o app"
    assert project.assert_like_clang(command, runs=1)["bypassed"] == {"linker": 1}


def test_trials_share_a_declaration_that_one_of_them_has_added(project):
    """Inlining declares what marks a scope of aliases, and the next function already uses that."""
    text = """struct box { int kind, a, b; };
    int unpack(struct box *restrict box) { return box->kind == 1 ? box->a : box->kind == 2 ? box->b * box->a : box->b - box->kind * box->a; }
    static void put(int *restrict a, int *restrict b) { *a = *b + 1; }
    int first(int a) { struct box box = {1, a, 12345}; return unpack(&box) + 1; }
    int later(int *a, int *b, int n) { while (n--) put(a + n, b); struct box box = {1, *a, 9}; return unpack(&box) + 2; }"""
    rows = project.explain("-Oz", *cross.FLAGS["cortex-m4"], "-c", project.write("case.c", text))
    assert all("inline(unpack)" in rows[name]["plan"]["steps"] for name in ("first", "later"))


def test_exceptions_unwind_through_a_shared_body_that_has_sound_debug_information(project):
    step = """int NAME(int x) {
        Guard outer{x + SALT};
        for (int i = 0; i < x; i++) { Guard inner{i}; try { seen += risky(i + SALT); } catch (long) { seen ^= 5; } }
        return seen;
    }"""
    text = """extern "C" int printf(const char *, ...); volatile int seen;
    struct Guard { int n; ~Guard() { printf("undo %d\\n", n); } };
    __attribute__((noinline)) int risky(int x) { if (x == 4) throw 4L; if (x > 9) throw x; return x; }"""
    text += "".join(step.replace("NAME", name).replace("SALT", salt) for name, salt in (("one", "3"), ("two", "7")))
    text += 'int main(int n, char **) { try { printf("%d", one(n + 4)), two(n + 4); } catch (int x) { printf("caught %d", x); } }'
    project.write("case.cpp", text)
    printed = [project.output_of(cc, "case.cpp", flags=["-Oz", "-g"]) for cc in (project.clang, CCWRAP)]
    assert printed[0] == printed[1] and "caught 10" in printed[0] and b"_Z3onei.shared" in project.read("case.cpp.o")
    project.ok(f"llvm-dwarfdump-{project.major}", "--verify", "case.cpp.o")
