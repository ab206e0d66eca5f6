"""What the kernel models see, and their labels: generated, imported, and learnt from."""

import json
import sys
from dataclasses import replace

import pytest

from ccwrap.core import installation, toolchain
from ccwrap.core.errors import UserError
from ccwrap.core.store import Store
from ccwrap.measure.roofline import Profile
from ccwrap.opencl import kernel, models
from ccwrap.opencl.devices import Device
from ccwrap.opencl.features import Counts
from ccwrap.opencl.preprocessing import Dialect, expand
from ccwrap.opencl.rule import Coarsening
from ccwrap.opencl.work import Work
from ccwrap.train.kernels import generator, labels, training
from ccwrap.train.kernels.examples import Example
from ccwrap.train.kernels.importer import Importer
from tests.support.project import CCWRAP

SUM = """
#define AT(k) a[(k) * n + get_global_id(0)]
float twice(float x) { return x + x; }
__kernel void sum(__global const float *a, __global float *out, int n, int rows) {
    float total = 0;
    for (int k = 0; k < rows; k++) total += twice(AT(k));
    for (int s = 64; s; s >>= 1) total *= a[s];
    out[get_global_id(0)] = total;
}
"""
TABLE = "application,source,global,local,transfer,time cpu,time gpu,factor 1,factor 4\nblur,k.cl,64x64,8x8,2048,1.5,0.25,3,1.5\n"


@pytest.fixture
def means(tmp_path):
    return toolchain.find("clang-19", False, ""), Store(str(tmp_path / "store"), 1 << 30)


def counted(means, source, **arguments):
    return Counts(
        kernel.read(*means, expand(means[0], source.encode(), "", Dialect())), Work((4096,), None, 0, arguments)
    )


def test_counts_follow_the_arguments(means):
    few, many = (counted(means, SUM, n=4096, rows=rows) for rows in (10, 1010))
    assert many.traffic - few.traffic == pytest.approx(4000) and many.scattered == 0
    turned = counted(means, SUM.replace("(k) * n + get_global_id(0)", "get_global_id(0) * n + k"), n=4096, rows=10)
    assert turned.scattered == pytest.approx(40)


def test_names_and_comments_make_no_difference(means):
    own, other = (counted(means, text) for text in (SUM, "// a note\n" + SUM.replace("total", "t").replace("sum", "f")))
    assert own.kernel.function.hash == other.kernel.function.hash and own.kernel.tokens == other.kernel.tokens
    assert set(own.kernel.tree.edges[:, 2]) >= {0, 1, 2, 4, 5}


def test_the_shipped_labels_and_cards():
    found = labels.File(labels.PATH).labels
    assert len({each.source for each in found}) >= 2000 and {each.family for each in found} == set(generator.FAMILIES)
    for name in models.OUTPUTS:
        card = json.load(open(f"{installation.MODELS}/{name}.json"))
        assert (card["kernels"], card["schema"]) == (len(found), models.SCHEMA)


def test_labelling_goes_on_where_it_stopped(project):
    env = {"XDG_DATA_HOME": project.root}
    for end in 1, 2:
        project.ok(sys.executable, "-m", "ccwrap.train.kernels", "--file", "own.jsonl", "--seeds", 0, end, **env)
    found = labels.File(project.folder / "own.jsonl").labels
    assert [(each.seed, len(each.races[0].seconds)) for each in found] == [(0, 2), (1, 2)]
    assert max(found[1].trials[0].speedups.values()) > 0


def test_a_spawned_worker_does_not_run_the_command_again(project):
    script = f"import runpy; print('main' in runpy.run_path('{CCWRAP}-main', run_name='__mp_main__'))"
    assert project.ok(sys.executable, "-c", script, "ccwrap", "--version").split() == ["True"]


def test_trained_models_load(means, tmp_path):
    examples = [Example.of(each, *means) for each in labels.File(labels.PATH).labels[:12]]
    records = training.train(examples, tmp_path, 1)
    assert records[models.MAPPING]["held_out"]["launches"] == 48
    for name in records:
        model = models.Model(name, str(tmp_path))
        assert model.path.startswith(str(tmp_path))
        assert model.outputs(examples[5].counts, examples[5].rows(name))[0].shape[1] == len(examples[5].rows(name))


def test_calibrating_on_a_table_teaches_a_device(project):
    rows = ["app;source;global size;arguments;Time CPU (ms);Time GPU (ms);device;factor 1;factor 2;factor 4"]
    for n, app in enumerate(["one", "two"] * 3):
        rows.append(f"{app};k.cl;65536;n=65536 rows={50 + n};1,5;9,{n};gpu;9;4,5;18")
    project.write("k.cl", SUM), project.write("times.csv", "\r\n".join(rows).encode("utf-8-sig"))
    project.write("gpu.toml", 'compute = "10 TFLOPS"\nmemory = "500 GB/s"\nlink = "8 GB/s"\n')
    project.write("cpu.toml", 'compute = "100 GFLOPS"\nmemory = "30 GB/s"\n')
    project.env["XDG_DATA_HOME"] = str(project.root)
    ask = CCWRAP, "opencl", "predict", "k.cl", "--global=65536", "--arguments=n=65536,rows=52", "--json"
    ask += "--profile=cpu.toml", "--profile=gpu.toml"
    assert json.loads(project.ok(*ask))["devices"][0]["device"] == "gpu"
    said = project.ok(
        CCWRAP, "calibrate", "--opencl", "--csv=times.csv", "--profile=cpu=cpu.toml", "--profile=gpu=gpu.toml"
    )
    assert said.count("Kept") == 2 and "2 applications" in said
    cpu, gpu = json.loads(project.ok(*ask))["devices"]
    assert (cpu["device"], gpu["basis"], gpu["coarsening"]["factor"]) == ("cpu", "calibrated", 2)


def imported(tmp_path, content):
    (tmp_path / "k.cl").write_text(SUM)
    (path := tmp_path / "times.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    found = Importer(path, lambda name: Device(Profile(name, 1, 1), False, 1), print).labels()
    return [replace(each, origin="") for each in found]


@pytest.mark.parametrize(
    "content",
    [
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace(",", "\t").encode("utf-16"),
        "sep=;\n" + TABLE.replace(",", ";").replace(".5", ",5").replace(".25", ",25") + ";;;\n\n",
        "Timings of May, on the big machine\n\n" + TABLE,
        "# mine\n" + TABLE.replace(",", " , ").replace("blur", '"Blur"'),
        "App,File,Global_Size,wgsize,Transfer (KiB),runtime_cpu,GPU [us],cf1,x4,remark,\nblur,k.cl,\"64,64\",8 8,2,1.5 ms,250,3,1.5,é\n".encode(),
    ],
)  # fmt: skip
def test_a_table_reads_alike_however_it_was_saved(tmp_path, content):
    (label,) = expected = imported(tmp_path, TABLE)
    assert label.trials[0].speedups == {Coarsening(4): 2} and list(label.races[0].seconds.values()) == [1.5e-3, 2.5e-4]
    assert imported(tmp_path, content) == expected


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("0.25", "fast", r"times.csv:2: column 'time gpu': 'fast'"),
        ("2048", '"2,048"', "may have decimals or thousands"),
        ("0.25", "-1", "not a number"),
        ("k.cl", "absent.cl", "absent.cl"),
        ("64x64", "64,64", "more cells"),
        ("64x64", '"4,096"', "one number or several"),
        ("global", "extent", "no column 'global'"),
        ("factor 4", "factor 3", "factor must be"),
        ("time gpu", "cpu", "mean the same"),
    ],
)
def test_a_fault_in_a_table_is_named(tmp_path, old, new, cause):
    with pytest.raises(UserError, match=cause):
        imported(tmp_path, TABLE.replace(old, new))


def test_a_mark_that_no_cell_explains_is_not_guessed(tmp_path):
    with pytest.raises(UserError, match="'1.250' may have decimals or thousands"):
        imported(tmp_path, "source;global;time cpu;time gpu\nk.cl;64;1.250;3\n")
