"""The sequence model: its ranking, its head for speed, and its way from labels to ONNX."""

import numpy as np
import pytest

from ccwrap.core import files, installation
from ccwrap.predict import card, sketch
from ccwrap.predict.sequences import confident
from ccwrap.speed.model import session
from ccwrap.train.ensemble import Ensemble
from ccwrap.train.export import exported
from ccwrap.train.sequences import network, size_heads
from ccwrap.train.sizes import labels, mining
from ccwrap.train.sizes.effects import Effects
from ccwrap.train.sizes.subjects import Subject
from tests.support.sized import LIBRARY, recompiler_of

OPTIONAL = """
void mix(int n, const int *a, const int *b, const int *scale, int *out) {
    for (int i = 0; i < n; i++) {
        out[i] = a[i] + 3 * b[i];
        if (scale) out[i] = out[i] / 3 + scale[i];
    }
}
"""
CALLER = """#include <stdio.h>
void mix(int, const int *, const int *, const int *, int *);
int main(void) {
    int a[99], out[99];
    for (int i = 0; i < 99; i++) a[i] = i * i - 500;
    for (int round = 0; round < 4; round++) mix(97 - round, a, round < 2 ? a + 1 : out + 1, round & 1 ? a : 0, out), printf("%d\\n", out[90]);
}
"""


def test_a_ranking_covers_for_its_first_choice():
    alone = [-5, -4.9, -1, 0]
    predicted = [-7 if {0, 2} <= set(subset) else min(alone[n] for n in subset) for subset in sketch.subsets(4)]
    assert sketch.ranking(predicted, 4) == [0, 2, 1, 3]


def test_members_that_disagree_abstain():
    assert confident(np.array([[0.0, 0.2], [0.0, 0.18]]), 1, 0.03) == 1
    assert confident(np.array([[0.0, 0.4], [0.0, -0.02]]), 1, 0.03) is None


@pytest.mark.parametrize("objective", ["speed", "energy"])
def test_a_loop_that_tests_an_option_gets_a_sequence(project, objective):
    project.env["CCWRAP_OBJECTIVE"] = objective
    project.write("mix.c", OPTIONAL), project.write("caller.c", CALLER)
    decided = project.explain("-O2", "-c", "mix.c")["mix"]
    assert "unswitch" in decided["plan"]["passes"] and decided["origin"] == "model" and decided["predicted_speedup"] > 1
    project.lock(main="")
    project.assert_same_results("mix.c", "caller.c", flags=["-O2"])
    assert "passes" not in project.explain("-O3", "-c", "mix.c")["mix"]["plan"]  # where clang has done it


def test_the_graph_is_the_same_with_debug_information(each_clang):
    first, second = (recompiler_of(each_clang, LIBRARY, *flags) for flags in ([], ["-g"]))
    sketches = [sketch.sketch(each.inlined, each_clang.major, "z", each.measured) for each in (first, second)]
    assert len(sketches[0].sources) > 50 and all(map(np.array_equal, *sketches))


def test_training_learns_a_files_labels_and_onnx_agrees(project, monkeypatch):
    monkeypatch.setattr(labels, "WORK", project.root)
    header, _ = labels.read(labels.path(labels.FOLDER, "x86"))
    recompiler = recompiler_of(project, LIBRARY)
    label = labels.measure(Subject("test", "case.c", "x86-64", 19, "z"), recompiler, header)
    label.sketch(recompiler)
    example = size_heads.Example.of(label)
    ensemble = Ensemble([size_heads.fit([example], 150, 0)])
    scores = size_heads.scores(lambda given: ensemble.outputs(given._asdict()), [example], [example])["x86 functions"]
    assert scores["top 3"] >= 0.95 * scores["portfolio"] > 0

    content = exported(ensemble, example.sketch._asdict(), dict(zip(sketch.OUTPUTS, "aba", strict=True)))
    own = card.Card(card.VERSION, sketch.SCHEMA, files.digest(content), 0, 0)
    given = {name: array.numpy() for name, array in network.batch([example.sketch] * 2).items()}
    outputs = session(str(project.write("model.onnx", content)), own, sketch.SCHEMA).run(None, given)
    for ours, theirs in zip(outputs, ensemble.outputs(given), strict=True):
        assert np.allclose(ours, theirs, atol=1e-3)


def test_mining_goes_on_after_a_torn_line(tmp_path, monkeypatch):
    monkeypatch.setattr(mining, "compiled", lambda subjects: [])
    (kept := tmp_path / "x86.jsonl").write_text('{"subject": "Sub')
    for _ in range(2):
        assert mining._searched([Subject("test", "case.c", "x86-64", 19, "z")], Effects(("no-pre",)), kept) == []
    assert len(kept.read_text().splitlines()) == 1


def test_the_shipped_portfolios_are_those_of_the_labels():
    record = card.read(installation.MODELS, card.NAME_OF_SEQUENCES).record
    for family, mined in record["mined_on"].items():
        header, found = labels.read(labels.path(labels.FOLDER, family))
        assert header["portfolio"] == record["portfolios"][family] and header["mined_on"] == mined
        assert all(len(label.changes) == sketch.RECIPES and len(label.wholes) == sketch.FILE_RECIPES for label in found)
