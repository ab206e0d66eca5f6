"""Explaining a compile, reporting on a build, and finding and switching off a plan."""

import json
import re
import shlex
import shutil
import sys
from html.parser import HTMLParser

import pytest

from ccwrap.core import exclusion, toolchain
from ccwrap.core.config import Settings
from ccwrap.core.plugin import Plugin
from ccwrap.driver import notice
from ccwrap.main import SUBCOMMANDS
from ccwrap.tune.history import History
from ccwrap.tune.targets import Target
from ccwrap.tune.trial import PASSED, Trial
from ccwrap.tune.workspace import state_of
from tests.support.project import CCWRAP, KERNEL, PLAIN, PRODUCT

OBSTACLES = """double exp(double);
float total(const float *a, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += a[i];
    return sum;
}
void gather(int *QUALIFIER out, const int *a, const int *at, int n, int m) {
    for (int i = 0; i < n; i++) {
        int sum = 0;
        for (int j = 0; j < m; j++) sum += a[at[j] + i];
        out[i] = sum;
    }
}
void scale(float *restrict a, int n) {
    for (int i = 0; i < n; i++) a[i] *= 3;
}
"""


def test_a_plan_is_shown_at_its_loop(each_clang):
    product = each_clang.explain("-O3", "-c", "kernel.c")["product"]
    assert (product["line"], product["origin"], product["carried_out"]) == (2, "model", True)
    assert sorted({loop["line"] for loop in product["loops"]}) == [3, 4, 6]
    assert any(loop["plan"] and loop["carried_out"] for loop in product["loops"])
    said = each_clang.ok(CCWRAP, "explain", "-v", "--", "-O3", "-c", "kernel.c")
    assert (
        "kernel.c:2: product: " in said
        and "from the cache" in said
        and re.search(r"at kernel.c:\d: .*\(carried out\)", said)
    )


def test_a_hint_that_llvm_ignores_is_told_from_one_that_it_follows(each_clang):
    each_clang.write("a.c", OBSTACLES)
    each_clang.lock(total="loops = [{ loop = 0, width = 8 }]", scale="loops = [{ loop = 0, width = 16 }]")
    found = each_clang.explain("-O2", "-DQUALIFIER=", "-c", "a.c")
    assert (found["total"]["carried_out"], found["scale"]["carried_out"]) == (False, True)
    assert "LLVM did not follow width 8" in found["total"]["loops"][0]["reasons"]


def test_the_advice_lifts_the_obstacle(project):
    def advice(name, qualifier="", **env):
        found = project.explain("-O2", f"-DQUALIFIER={qualifier}", "-c", "a.c", **env)
        return " ".join(line for loop in found[name]["loops"] for line in loop["advice"])

    project.write("a.c", OBSTACLES), project.lock(gather="")
    assert "restrict" in advice("gather") and "restrict" not in advice("gather", "restrict")
    assert "reassociat" in advice("total") and "reassociat" not in advice("total", CCWRAP_REASSOCIATE=1)


def test_advice_is_given_only_where_it_can_help(project):
    source = """void prefix(float *a, int n) { for (int i = 1; i < n; i++) a[i] += a[i - 1]; }
    float product(const float *a, int n) { float p = 1; for (int i = 0; i < n; i++) p *= a[i]; return p; }
    struct link { struct link *next; int v; };
    int walk(struct link *l) { int s = 0; for (; l; l = l->next) s += l->v; return s; }
    static float add(float a, float b) { return a + b; }
    static float sum(const float *a, int n) {
        float s = 0;
        for (int i = 0; i < n; i++)
            s = add(s, a[i]);
        return s;
    }
    float inlined(const float *a, int n) { return sum(a, n); }
    void bounded(int *a, const int *n) { for (int i = 0; i < *n; i++) a[i] *= 3; }"""
    project.write("a.c", source), project.lock(bounded="")
    found = {name: " ".join(each["loops"][0]["advice"]) for name, each in project.explain("-O2", "-c", "a.c").items()}
    assert not (found["prefix"] or found["product"] or found["walk"])
    assert "reassociat" in found["inlined"] and "bound" in found["bounded"]


def test_names_in_cxx_and_odd_paths(project):
    loop = "{ for (int i = 0; i < n; i++) a[i] *= 3; }"
    project.write("-a\\b.cpp", f"void scale(float *a, int n) {loop}\nvoid scale(int *a, int n) {loop}")
    command = "--", "-O2", "-c", "./-a\\b.cpp"
    said = project.ok(CCWRAP, "explain", "-v", *command)
    assert "-a\\b.cpp:2: scale(int*, int): " in said and "name _Z5scalePii, hash" in said
    assert b"names several functions" in project.run(CCWRAP, "explain", "--dot", "scale", *command).stderr
    assert project.ok(CCWRAP, "explain", "--dot", "scale(int*, int)", *command).startswith('digraph "_Z5scalePii"')
    assert b"goes before --" in project.run(CCWRAP, "explain", *command, "--json").stderr
    assert b"ccwrap explain -- -O3" in project.run(CCWRAP, "explain", "-O2", "-c", "kernel.c").stderr


def database(project, *entries, folder="build"):
    rows = [{"directory": str(project.folder / folder), "file": "../src/a b.c", **each} for each in entries]
    project.write(f"{folder}/compile_commands.json", json.dumps(rows))


def test_the_flags_come_from_the_database(project):
    project.write("src/a b.c", KERNEL + '#include "name.h"\n' + PRODUCT + PLAIN), project.write("inc/name.h", "")
    flags = "-I../inc -DNAME=second -MD -MF gone/a.d -o gone/a.o -c '../src/a b.c'"
    gcc = f"ccache gcc -O2 -fconserve-stack -Werror -Wlogical-op {flags}"
    database(project, {"command": f"ccwrap -O0 {flags}"}, {"command": gcc})
    before, done = project.files(), project.run(CCWRAP, "explain", "a b.c", cwd="src")
    first, second, last = done.stdout.decode().splitlines()
    assert first.startswith("a b.c:2: product: loop") and second.startswith("a b.c:12: second: loop")
    assert last == "functions without a loop: 1" and b"-fconserve-stack" in done.stderr and project.files() == before
    database(project, {"arguments": [CCWRAP, "-O2", *shlex.split(flags.replace("second", "third"))]}, folder="out")
    explain = CCWRAP, "explain", "-p", "out", "src/a b.c", "--function"
    found = json.loads(project.ok(*explain, "th*", "--function", "twice", "--json"))["functions"]
    assert [each["name"] for each in found] == ["third", "twice"] and found[0]["carried_out"]
    assert b"did you mean 'third'" in project.run(*explain, "thrid").stderr


def test_what_is_wrong_with_a_file_or_its_database_is_named(project):
    def error(*arguments):
        done = project.run(CCWRAP, "explain", *arguments)
        assert done.returncode == 1
        return done.stderr.decode()

    assert "no compile_commands.json above kernel.c" in error("kernel.c") and "no such file" in error("gone.c")
    project.write("src/a b.c", KERNEL), project.write("a.h", "")
    database(project, {"directory": "/gone", "file": str(project.folder / "kernel.c"), "command": "cc -c kernel.c"})
    assert "/gone, which is no folder" in error("kernel.c") and "a header" in error("a.h")
    assert "has no command for main.c" in error("main.c") and "nowhere: no such" in error("-p", "nowhere", "main.c")
    database(project, {"command": "cc -c 'a"})
    assert "entry 1: no closing quotation" in error("src/a b.c")


CAUSES = """int log_it(int);
void calls(int *a, int n) {
    for (int i = 0; i < n; i++)
        a[i] = log_it(i);
}
int leaves(int *a, int n) {
    for (int i = 0; i < n; i++) {
        if (a[i] < 0) return i;
        a[i] += a[i + 7];
    }
    return 0;
}
void wide(long double *a, int n) {
    for (int i = 0; i < n; i++)
        a[i] *= 3;
}
void directed(int *a, int n) {
#pragma clang loop vectorize(disable)
    for (int i = 0; i < n; i++) a[i] *= 3;
}
static int total(const int *a, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += log_it(a[i]);
    return sum;
}
int twice(const int *a, const int *b, int n) { return total(a, n) * total(b, n); }
"""


def test_a_reason_names_one_cause_and_its_line_once(project):
    project.write("a.c", CAUSES)
    said = project.ok(CCWRAP, "explain", "-v", "--", "-O2", "-c", "a.c", CCWRAP_CLONES=0)
    assert [line for line in said.splitlines() if line.startswith("a.c")] == [
        "a.c:2: calls: no plan: the loop at line 3 calls log_it at line 4",
        "a.c:6: leaves: no plan: the loop at line 7 can be left early at line 8",
        "a.c:13: wide: no plan: the loop at line 14 uses long double at line 15, for which the model has no measurements",
        "a.c:17: directed: no plan: a pragma already directs the loop at line 19",
        "a.c:26: twice: no plan: the loop at line 23 calls log_it at line 23",
    ]
    assert said.count("jammed: it calls log_it at line 23") == said.count("to help: if the function that it calls") == 1
    assert "loops 0, 1 at a.c:23" in said and " or " not in said.partition("to help")[0]


def test_the_hottest_function_comes_first(project):
    loop = "__attribute__((noinline)) int NAME(int n) { int s = n; while (n--) s = s * s + n; return s; }\n"
    main = "int main(int n, char **v) { return (rare(100 * n) ^ busy(9000 * n)) == 1; }"
    project.write("a.c", loop.replace("NAME", "rare") + loop.replace("NAME", "busy") + main)
    project.ok(project.clang, "-O2", "-fprofile-generate=.", "a.c", "-o", "app"), project.ok("./app")
    project.ok("sh", "-c", "llvm-profdata-19 merge *.profraw -o own.profdata")
    said = project.ok(CCWRAP, "explain", "--", "-O2", "-fprofile-use=own.profdata", "-c", "a.c")
    assert re.findall(r"^ *\d+% a.c:\d: (\w+)", said, re.M)[:2] == ["busy", "rare"]


def test_a_build_of_the_plugin_is_announced(project, monkeypatch, capfd):
    found = toolchain.find(project.clang, False, str(project.cache))
    notice.build_plugin(found)
    assert not capfd.readouterr().err
    monkeypatch.setattr(Plugin, "built", None)
    monkeypatch.setattr(Plugin, "path", lambda _: print("built", file=sys.stderr))
    notice.build_plugin(found)
    assert re.fullmatch(r"ccwrap: building the pass plugin .*\nbuilt\n", capfd.readouterr().err)


def test_the_printed_commands_make_the_same_object(project):
    script = project.ok(CCWRAP, "explain", "--keep", "steps", "--", "-O3", "-c", "kernel.c")
    assert script.startswith(f"{project.clang} -O3 -c kernel.c\n") and "-fpass-plugin=" in script
    project.ok("sh", "-ec", script)
    (made,) = project.folder.glob("steps/*.object")
    assert made.read_bytes() == project.compile("-O3", "kernel.c") != project.plain("-O3", "kernel.c")


@pytest.mark.parametrize("kind, edge", [("ir", "data"), ("ast", "computed_from")])
def test_a_graph_as_dot(project, kind, edge):
    text = project.ok(CCWRAP, "explain", "--dot", "product", "--graph", kind, "--", "-O2", "-c", "kernel.c")
    assert text.startswith('digraph "product" {') and f"label={edge}" in text and "shape=box" in text
    assert set(re.findall(r"-> (n\d+)", text)) <= set(re.findall(r"^  (n\d+) \[", text, re.M))


@pytest.mark.parametrize(
    "pattern, source, name, expected",
    [
        ("blur_*", "a.c", "blur_x", True),
        ("blur", "a.c", "blur_x", False),
        ("a.c", "src/a.c", "f", True),
        ("a.c", "src/data.c", "f", False),
        ("src/", "src/deep/a.c", "f", True),
        ("./src/*.c:f", "src/a.c", "f", True),
        ("src/*.c:f", "lib/a.c", "f", False),
        ("Image::blur", "a.cpp", "_ZN3gfx5ImageIfE4blurEi", True),
        ("a.cpp:blur", "a.cpp", "_Z4blurIdEvPT_", True),
        ("blur<double>", "a.cpp", "_Z4blurIdEvPT_", True),
        ("blur<float>", "a.cpp", "_Z4blurIdEvPT_", False),
        ("Image<float>::blur(int)", "a.cpp", "_ZN3gfx5ImageIfE4blurEi", True),
        ("Image::operator()", "a.cpp", "_ZN5ImageclEi", True),
        ("Image::operator<", "a.cpp", "_ZN5ImageltEi", True),
        ("Image::operator[]", "a.cpp", "_ZN5ImageixEi", True),
        ("a.c:", "a.c", "f", True),
        (":f", "a.c", "f", True),
        ("Other::blur", "a.cpp", "_ZN3gfx5ImageIfE4blurEi", False),
    ],
)
def test_patterns(pattern, source, name, expected):
    assert exclusion.excludes(exclusion.for_source([pattern], source), name) == expected


def test_the_folders_above_the_project_match_no_pattern():
    assert [exclusion.for_source(["src/"], path, "/src/app") for path in ("/src/app/a.c", "/src/app/src/a.c")] == [
        [],
        ["*"],
    ]


def test_an_excluded_function_gets_no_plan_whatever_the_lock_or_the_cache_holds(project):
    project.write("two.c", KERNEL + PRODUCT.replace("NAME", "other"))
    project.lock(other="align = 128")
    assert project.compile("-O3", "two.c") != project.plain("-O3", "two.c")
    project.write("ccwrap.toml", 'exclude = [\n  "oth*",  # a note\n  "two.c:product",\n]\nstrict = true\n')
    assert project.compile("-O3", "two.c") == project.plain("-O3", "two.c")
    assert project.compile("-Oz", "two.c") == project.plain("-Oz", "two.c")
    assert project.compile("-O3", "kernel.c") != project.plain("-O3", "kernel.c")
    found = project.explain("-O3", "-c", "two.c", CCWRAP_EXCLUDE="other")
    assert found["product"]["plan"] and "exclude" in found["other"]["reasons"][0]


@pytest.mark.parametrize("test, culprits", [("b", ["b"]), ("a && $aligned d", ["a", "d"])])
def test_bisect_finds_the_plans_that_a_test_fails_with(project, test, culprits):
    project.write("one two.c", "int a(void) { return 1; }\nint b(void) { return 2; }\nint c(void) { return 3; }\n")
    project.write("three.c", "int d(void) { return 4; }\n")
    project.lock(**dict.fromkeys("abcd", "align = 128"))
    aligned = project.script("aligned", 'llvm-readelf-19 -SW ./*.o | grep -q "text.$1 .* 128$"')
    bisect = CCWRAP, "bisect", "--build", "$CC -O2 -ffunction-sections -c 'one two.c' three.c", "--test"
    said = project.ok(*bisect, f"aligned={aligned}; ! {{ $aligned {test}; }}")
    assert re.findall(r"\.c: (\w)", said) == culprits
    project.write("ccwrap.toml", re.search("exclude = .*", said)[0])
    assert b"passes with every plan" in project.run(*bisect, f"aligned={aligned}; ! {{ $aligned {test}; }}").stderr
    assert b"also fails with no plan" in project.run(*bisect, "false").stderr


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_a_report_in_a_browser(project, monkeypatch):
    name = "<img onerror=x>.c"
    project.write(
        name, KERNEL.replace("float sum = 0;", "float sum = 0; /* </div><script>document.title = 1</script> */")
    )
    project.write("slow.c", OBSTACLES.replace("QUALIFIER", ""))
    commands = [
        ["cc", "-O3", "-c", name, "-o", "gone/a.o"],
        ["ccache", "gcc", "-O2", "-MD", "-c", "slow.c"],
        ["cc", "-c", "main.c"],
    ]
    project.write("compile_commands.json", json.dumps([{"directory": ".", "arguments": each} for each in commands]))
    monkeypatch.setenv("CCWRAP_DIR", str(project.cache))
    (state := state_of(project.folder.resolve(), Settings())).mkdir(parents=True)
    history = History(state / "history-0.jsonl")
    history.add_targets(
        [Target("slow.c", "total", project.explain("-O2", "-c", "slow.c")["total"]["hash"], False, [], 0.6, loops=[1])]
    )
    for ratio in 0.9, 1.2:
        history.add(str(ratio), Trial(PASSED, ratios=[ratio]))
    project.ok(CCWRAP, "report", XDG_DATA_HOME=project.root)
    plots = re.findall(rb'src="[^"]+"', project.read("ccwrap-report.html"))
    (project.folder / "ccwrap-report.html").unlink()
    history.add("over clang", Trial(PASSED, ratios=[4.5]), decisive=True)  # which is no step of the search
    before = project.files().keys()
    project.ok(CCWRAP, "report", XDG_DATA_HOME=project.root)
    assert project.files().keys() - before == {"ccwrap-report.html"}
    assert plots[0] in project.read("ccwrap-report.html")
    browser = (
        shutil.which("chromium"),
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        f"--user-data-dir={project.root}/browser",
    )
    offline = "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"
    page = Page(
        project.ok(*browser, *offline, "--dump-dom", (project.folder / "ccwrap-report.html").as_uri(), TMPDIR=None)
    )
    assert "script" not in page.tags and name in page.text and "</div><script>" in page.text
    assert [link[:10] for link in page.links if link[0] != "#"] == ["data:image"] * 2
    assert page.text.index("total") < page.text.index("product") and "by measured time" in page.text
    assert all(
        part in page.text for part in ("predicted", "carried out", "restrict", "opt-level", "60%", "clang's own part")
    )


def test_a_report_over_a_build(project):
    project.ok(CCWRAP, "report", "--build", "$CC -Oz -c kernel.c", "-o", "own.html", XDG_DATA_HOME=project.root)
    assert "kernel.c:2" in Page(project.read("own.html").decode()).text
    assert b"compiled nothing" in project.run(CCWRAP, "report", "--build", "true").stderr
    for content in "{", "[]", "{}", "[1]", '[{"directory": ".", "arguments": "cc -c a.c"}]':
        project.write("bad.json", content)
        assert b"bad.json is no list of commands" in project.run(CCWRAP, "report", "bad.json").stderr


def test_a_report_reads_the_builds_records_and_compiles_only_what_has_changed(project):
    def report(*arguments):
        done = project.run(CCWRAP, "report", "--source", "0", *arguments)
        assert done.returncode == 0, done.stderr
        counts = project.stats()
        return Page(project.read("ccwrap-report.html").decode()).text, counts["hits"] + counts["misses"]

    assert b"recorded no compile" in project.run(CCWRAP, "report").stderr
    project.write("other.c", PRODUCT.replace("NAME", "other"))
    for _ in "cold", "from the cache":
        project.ok(CCWRAP, "-O2", "-c", "kernel.c"), project.ok(CCWRAP, "-Oz", "-c", "other.c")
    project.stats()
    text, compiles = report()
    assert not compiles and re.search(r"product\s*kernel.c\s*\S+ predicted", text) and "clang's own part" in text
    project.write("kernel.c", PRODUCT.replace("NAME", "renamed"))
    project.write("db/compile_commands.json", json.dumps([{"directory": "..", "command": "cc -O2 -c kernel.c"}]))
    text, compiles = report("db")
    assert compiles == 1 and "renamed" in text and "product" not in text
    assert report("db")[1] == 0


def test_every_help_has_an_example(project):
    actions = [("opencl", each) for each in ("run", "coarsen", "predict")] + [
        ("split", each) for each in ("plan", "serve", "run")
    ]
    for words in [*((name,) for name in SUBCOMMANDS if name != "help"), *actions]:
        assert project.ok(CCWRAP, "help", *words).splitlines()[-1].startswith("example:"), words
    assert "example:" in project.ok(CCWRAP, "help")
