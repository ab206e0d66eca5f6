"""The figures page can be measured again."""

import importlib.util

import pytest

from benchmarks import chart, figures
from benchmarks.digests import product_digest
from benchmarks.page import argv_of, blocks, markdown
from benchmarks.whole import options
from benchmarks.whole.recording import Recorder
from ccwrap.core import processes
from ccwrap.measure import machine


def test_each_block_of_the_figures_names_a_benchmark():
    page = figures.PAGE.read_text()
    found = list(blocks(page))
    assert len(found) == page.count("<!-- measured:") > 0
    for argv in (argv_of(step) for block in found for stage in block.stages for step in stage):
        assert importlib.util.find_spec(argv[argv.index("-m") + 1])


def test_the_figures_are_written_in_place_and_a_stopped_run_goes_on(tmp_path, capsys):
    good = "<!-- run: sizes --help & fuzz.coarsening_differential --count 1 -->\nstale\n<!-- measured: -->\n"
    bad = "<!-- count: sizes --bad -->\nkept\n<!-- measured: -->\n"
    (page := tmp_path / "figures.md").write_text(f"## One\nbefore\n{good}## Two\n{bad}after\n")
    with pytest.raises(SystemExit, match="keep their last figures: sizes --bad"):
        figures.main(["--page", str(page)])
    written = page.read_text()
    assert "\n- 1 same\n" in written and "stale" not in written and machine.this().cpu in written
    assert written.startswith("## One\nbefore\n") and written.endswith(f"## Two\n{bad}after\n")
    capsys.readouterr()
    figures.main(["--page", str(page), "--list"])
    assert capsys.readouterr().out == "Two: sizes --bad\n"


def test_a_step_that_fails_stops_the_one_beside_it(tmp_path, capsys):
    endless = "sh -c 'exec sleep 100' -- sizes"
    (page := tmp_path / "figures.md").write_text(f"<!-- run: {endless} & sizes --bad -->\n<!-- measured: -->\n")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(figures, "_TIMEOUT", 60)
        figures.main(["--page", str(page)])
    assert "sizes --bad ended with status 2" in capsys.readouterr().err


def test_a_table_keeps_its_head_and_the_rows_that_are_asked_for():
    printed = "| a | b |\n|---|---|\n| one | 1.5x |\n| Sum | 2x |\nx86 done\n"
    assert markdown(printed, ["| Sum"]) == "| a | b |\n|---|---|\n| Sum | 2× |\n\n- x86 done"


def test_a_figure_depends_on_the_features_that_its_command_runs():
    assert product_digest("sizes") == product_digest("loop_programs")
    assert len({product_digest(command) for command in ("sizes", "sizes --tune 9", "opencl", "split.latency")}) == 4


def test_a_change_of_the_product_leaves_only_the_peers_figures_standing(monkeypatch):
    page = "".join(f"<!-- {kind}: sizes -->\n<!-- measured: -->\n" for kind in ("run", "count", "peer"))
    before = [block.digest for block in blocks(page)]
    monkeypatch.setattr("benchmarks.page.product_digest", lambda _: "another")
    assert [block.digest in before for block in blocks(page)] == [False, False, True]
    assert [block.is_timed for block in blocks(page)] == [True, False, True]


def test_a_clang_named_from_the_checkout_is_found_from_a_packages_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parser = options.parser(None, [], layouts=1)
    assert parser.parse_args(["--clang", "conda/clang"]).clang == str(tmp_path / "conda" / "clang")
    assert parser.parse_args(["--clang", "clang-22"]).clang == "clang-22"


def test_a_recorded_link_has_copies_of_only_the_objects_that_are_gone(tmp_path):
    (recorder := Recorder(tmp_path / "build")).start("cc", "c++", [])
    start, temporary, product = (tmp_path / name for name in ("start.o", "temporary.o", "both.o"))
    for path in start, temporary:
        processes.check(["as", "/dev/null", "-o", str(path)], 60)
    processes.check([str(tmp_path / "build/bin/ld"), "-r", "-o", str(product), str(start), str(temporary)], 60)
    temporary.unlink()
    assert recorder.link_of(product).argv[-2:] == (str(start), f"{tmp_path}/build/records{temporary}")


def test_the_chart_is_that_of_the_figures():
    drawn = chart.svg(chart.programs(figures.PAGE.read_text()))
    assert drawn == figures.PAGE.with_name("speed.svg").read_text(), "run `python -m benchmarks.chart`"


def test_the_chart_shows_each_program_of_the_first_table_with_both_columns():
    table = (
        "| Program | v3 | ccwrap |\n|---|---|---|\n| a | 1.5 (1 to 2), output differs | 0.9 |\n| Geomean | 1 | 1 |\n"
    )
    page = f"## Whole programs\n| Program | Workload |\n|---|---|\n\n{table}\n{table.replace('| a', '| b')}"
    assert chart.programs(page) == {"a": [chart.Cell(0.9, "0.9"), chart.Cell(1.5, "1.5, output differs")]}
