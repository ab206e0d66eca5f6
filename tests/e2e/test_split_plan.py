"""Costs, cuts, halves and policies, without a server."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from ccwrap.measure.roofline import Profile
from ccwrap.split import UserError, costs, placement, tensors
from ccwrap.split.network import Network
from ccwrap.split.placement import Option
from tests.support import architectures
from tests.support.networks import BOARD, is_close, narrowing, typed, whole
from tests.support.project import CCWRAP

HERE = Profile("", 1e10, 1e10)
AWKWARD = """
awkward (float[n, 4] x, bool flag, float unused) => (float[n, 4] early, float[n, 4] late, float[n, 4] x, float[1] fixed) {
    fixed = Constant <value = float[1] {2}> ()
    early = Mul (x, fixed)
    rows = SplitToSequence <axis = 1> (early)
    joined = ConcatFromSequence <axis = 1> (rows)
    total = ReduceSum <keepdims = 0> (joined)
    late = If (flag) <
        then_branch = a () => (float[n, 4] yes) { yes = Add (early, total) },
        else_branch = b () => (float[n, 4] no) { no = Sub (x, fixed) }>
    dead = Exp (late)
}"""


def costed(path, **dimensions):
    network = Network(path, 1)
    return costs.of(network, costs.sample(network, dimensions), lambda: HERE)


def assert_every_cut_is_exact(path, feeds):
    network, expected = Network(path, 1), whole(path)(feeds)
    for cut in network.cuts:
        made = network.run(network.half(cut, False), feeds)
        if cut < network.last:
            made |= network.run(network.half(cut, True), {name: made[name] for name in network.graph.crossing(cut)})
        assert is_close([made[name] for name in network.graph.outputs], expected), network.name_of(cut)
    return network


def test_lenet_has_the_operations_and_bytes_that_a_hand_count_gives(tmp_path):
    found = costed(architectures.lenet(tmp_path / "m.onnx"))
    first, second = 28 * 28 * 32, 14 * 14 * 64
    assert [layer.operations for layer in found.layers] == [
        *(first * (2 * 25 + 1), first, first),
        *(second * (2 * 25 * 32 + 1), second, second),
        *(0, 1024 * (2 * 3136 + 1), 1024, 10 * (2 * 1024 + 1)),
    ]
    assert sum(layer.multiply_adds for layer in found.layers) == 13_883_904
    assert found.layers[0].memory_bytes == 4 * (784 + 32 * 25 + 32 + first)
    assert found.layers[2].output_bytes == first and found.traffic[3] == (first, 40)


@pytest.mark.parametrize(
    ("build", "products", "others"),
    [
        (
            architectures.vgg_front,
            9 * (224**2 * 64 * 67 + 112**2 * 128 * 192 + 56**2 * 256 * 896 + 28**2 * (512 * 1024 + 128 * 256)),
            5 * (224**2 * 64 + 112**2 * 128) + 9 * 56**2 * 256 + 2 * 28**2 * 1408,  # biases, Relu and pooling
        ),
        (
            architectures.resnet,
            112**2 * 64 * 147 + 4 * 56**2 * 64 * 576 + 3 * 28**2 * 128 * (576 + 3 * 1152 + 64) + 512_000,
            3 * 112**2 * 64 + (9 + 14) * 56**2 * 64 + 16 * (28**2 * 128 + 14**2 * 256 + 49 * 512) + 49 * 512 + 1000,
        ),
        (
            architectures.transformer,
            4 * (12 * 128 * 256**2 + 2 * 128**2 * 256) + 2560,
            128 * 256 * (1 + 4 * (14 + 9 + 2 + 20) + 7 + 1) + 4 * 6 * 4 * 128**2 + 10,
        ),
    ],
)
def test_larger_networks_match_a_hand_count(tmp_path, build, products, others):
    layers = costed(build(tmp_path / "m.onnx")).layers
    assert sum(layer.multiply_adds for layer in layers) == products
    assert sum(layer.operations for layer in layers) == 2 * products + others


def test_groups_transposes_and_lookups_are_counted(tmp_path):
    text = """g (float[1, 8, 6, 6] x, float[4, 2, 3, 3] w, float[5, 3] a, float[5, 7] b, float[1000, 4] table, int64[2] at)
        => (float c, float t, float m, float e, float rows) {
        c = Conv <group = 4> (x, w)
        t = ConvTranspose <strides = [2, 2]> (c, w)
        m = Gemm <transA = 1> (a, b)
        e = Einsum <equation = "ki,kj->ij"> (a, b)
        rows = Gather (table, at) }"""
    layers = costed(typed(tmp_path / "m.onnx", text)).layers
    assert [layer.multiply_adds for layer in layers] == [64 * 18, 64 * 18, 105, 105, 0]
    assert layers[-1].memory_bytes == 16 + 2 * 32


@pytest.mark.parametrize(
    "build",
    [
        architectures.lenet,
        lambda path: architectures.vgg_front(path, 16),
        lambda path: architectures.transformer(path, 1, 16, 32),
        narrowing,
    ],
)
def test_every_cut_gives_the_whole_models_outputs(tmp_path, build):
    path = build(tmp_path / "m.onnx")
    network = assert_every_cut_is_exact(path, costs.sample(Network(path), {}))
    assert network.cuts == list(range(network.last + 1))


@pytest.mark.parametrize("flag", [False, True])
def test_branches_sequences_scalars_and_early_outputs(tmp_path, flag):
    path = typed(tmp_path / "m.onnx", AWKWARD)
    model = onnx.load(path)
    model.graph.node.reverse()
    onnx.save(model, path)
    feeds = {"x": np.ones((3, 4), "f"), "flag": np.array(flag), "unused": np.array(1, "f")}
    network = assert_every_cut_is_exact(path, feeds)
    assert network.cuts == [0, 1, 3, 4, 5] and set(network.graph.crossing(4)) == {"x", "flag", "early", "total"}
    with pytest.raises(UserError, match="'rows' is a seq.*cannot be sent"):
        network.cut_at("rows")
    measured = [layer for layer in costed(path, n=3).layers if layer.measured_seconds]
    assert [layer.operator for layer in measured] == ["SplitToSequence", "ConcatFromSequence", "If"]
    assert all(layer.operations > 0 for layer in measured)


@pytest.mark.parametrize("draw", ["com.microsoft.Noise ()", "Dropout (ones, half, training)"])
def test_a_random_value_is_drawn_once_whatever_the_cut(tmp_path, draw):
    text = f"""g (float[8] x) => (float y) <float[8] ones = {{{", ".join("1" * 8)}}}, float half = {{0.5}}, bool training = {{1}}> {{
        r = {draw}
        a = Add (x, r)
        y = Sub (a, r) }}
    <domain: "com.microsoft", opset_import: ["" : 20]> Noise () => (n) {{ n = RandomUniform <shape = [8]> () }}"""
    network = assert_every_cut_is_exact(typed(tmp_path / "m.onnx", text), {"x": np.ones(8, "f")})
    assert "r" in network.graph.crossing(network.cut_at("a"))


def test_a_type_that_numpy_lacks_is_costed_and_never_sent(tmp_path):
    text = """g (float[n, 2] x) => (float y) {
        b = Cast <to = 16> (x)
        c = Concat <axis = 0> (b, b)
        y = Cast <to = 1> (c) }"""
    found = costed(typed(tmp_path / "m.onnx", text), n=5)
    assert [layer.output_bytes for layer in found.layers] == [20, 40, 80] and list(found.traffic) == [0, 3]


def test_no_cut_parts_a_quantised_operator(tmp_path):
    text = """g (float[2, 2] x) => (float y) <float s = {0.1}, uint8 z = {0}, uint8[2, 2] w = {1, 2, 3, 4}> {
        q = QuantizeLinear (x, s, z)
        d = DequantizeLinear (q, s, z)
        v = DequantizeLinear (w, s, z)
        m = MatMul (d, v)
        r = QuantizeLinear (m, s, z)
        y = DequantizeLinear (r, s, z) }"""
    network = Network(typed(tmp_path / "m.onnx", text))
    assert list(map(network.name_of, network.cuts)) == ["remote", "q", "r", "local"]


def test_no_cut_undoes_a_fusion_before_a_quantisation(tmp_path):
    """In a quantised MiniLM, such a cut moved outputs by 3% of their range."""
    b = architectures.Builder()

    def gelu(x):
        root, one, half = (b.constant(np.float32(value)) for value in (2**0.5, 1, 0.5))
        return b.add("Mul", b.add("Mul", x, b.add("Add", b.add("Erf", b.add("Div", x, root)), one)), half)

    scale = b.constant(np.float32(0.01))
    rounded = b.add("DequantizeLinear", b.add("QuantizeLinear", gelu(b.add("Sin", "x")), scale), scale)
    path = b.save(tmp_path / "m.onnx", [64, 64], gelu(b.add("Cos", rounded)))
    network = assert_every_cut_is_exact(path, costs.sample(Network(path), {}))
    assert network.cuts == [0, 1, 7, *range(9, 15)] and network.served == [*range(6), 7, *range(9, 15)]
    with pytest.raises(UserError, match="lies inside a fused operator of a quantised model"):
        network.cut_at("erf2")


def test_large_weights_are_kept_once_wherever_they_are_used(tmp_path):
    b = architectures.Builder()
    x = b.add("BatchNormalization", b.conv("x", 64, 64, 3), *(b.weight(64, mean=1) for _ in range(4)))
    shared, shown = b.weight(1, 64, 8, 8), b.weight(64, 64)
    branch = onnx.parser.parse_graph(f"g () => (float[1, 64, 8, 8] p) {{ p = Add ({x}, {shared}) }}")
    chosen = b.add("If", b.constant(True), then_branch=branch, else_branch=branch)
    path = b.save(tmp_path / "m.onnx", [1, 64, 8, 8], b.add("Mul", chosen, b.add("Neg", shared)), shown)
    network = assert_every_cut_is_exact(path, costs.sample(Network(path), {}))
    assert len(network.graph.weights) == 3 and network.head(network.last).ByteSize() < 4000
    assert costed(path).weight_bytes > 4 * 64 * 64 * (9 + 1 + 1)


def test_the_hash_covers_weights_in_another_file(tmp_path):
    model, hashes = onnx.load(narrowing(tmp_path / "m.onnx")), set()
    for value in 1, 2:
        (folder := tmp_path / str(value)).mkdir()
        changed = onnx.ModelProto.FromString(model.SerializeToString())
        changed.graph.initializer[0].CopyFrom(numpy_helper.from_array(np.full((64, 8, 3, 3), value, "f"), "w0"))
        onnx.save(changed, folder / "m.onnx", save_as_external_data=True, location="weights")
        hashes.add(Network(folder / "m.onnx").graph.hash)
    assert len(hashes) == 2


def _saved(path, text, opset=19, **options):
    graph = onnx.parser.parse_graph(text)
    model = onnx.helper.make_model(graph, ir_version=9, opset_imports=[onnx.helper.make_opsetid("", opset)])
    for node in graph.node if options else ():
        for attribute in (a for each in model.graph.node if each.output == node.output for a in each.attribute):
            for tensor in [attribute.t] if attribute.HasField("t") else attribute.g.initializer:
                tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor), tensor.name))
    path.parent.mkdir(exist_ok=True)
    onnx.save(model, path, **options)
    return path


@pytest.mark.parametrize(
    "body",
    [
        "w = Constant <value = float[2] {N, N}> ()\ny = Mul (x, w)",
        """y = If (c) <then_branch = a () => (float[2] p) <float[2] w = {N, N}> { p = Mul (x, w) },
                       else_branch = b () => (float[2] q) { q = Neg (x) }>""",
    ],
)
def test_the_hash_covers_nested_weights_and_links_to_them_are_followed(tmp_path, body):
    outside = {"save_as_external_data": True, "location": "weights", "size_threshold": 0, "convert_attribute": True}
    text = f"g (float[2] x, bool c) => (float[2] y) {{ {body} }}"
    one, two = (_saved(tmp_path / n / "m.onnx", text.replace("N, N", f"{n}, {n}"), **outside) for n in "12")
    assert one.read_bytes() == two.read_bytes() and Network(one).graph.hash != (expected := Network(two).graph.hash)
    for link in Path.symlink_to, Path.hardlink_to:
        (weights := one.with_name("weights")).unlink()
        link(weights, two.with_name("weights"))
        assert Network(one).graph.hash == expected


@pytest.mark.parametrize(
    ("size", "layer"),
    [
        (5, "p = MaxPool <kernel_shape = [2, 2], strides = [2, 2], pads = [1, 1, 1, 1], ceil_mode = 1> (x)"),
        (10, "s = Constant <value = float[4] {1, 1, 0.7, 0.7}> ()\np = Resize (x, , s)"),
    ],
)
@pytest.mark.parametrize("batch", [1, "n"])
def test_a_shape_that_onnxruntime_infers_but_does_not_keep_is_not_enforced(tmp_path, size, layer, batch):
    text = f"g (float[{batch}, 1, {size}, {size}] x) => (float[] y) {{ {layer}\nq = Relu (p)\ny = Neg (q) }}"
    path, feeds = _saved(tmp_path / "m.onnx", text), {"x": np.random.default_rng(0).random((1, 1, size, size), "f")}
    network = Network(path, 1)
    for cut in network.cuts[1:-1]:
        crossing = network.run(network.half(cut, False), feeds)
        tensors.check(crossing, network.types_of(network.graph.crossing(cut)), "tensor")
        tensors.check(network.run(network.half(cut, True), crossing), network.types_of(["y"]), "output")
    assert_every_cut_is_exact(path, feeds)


def test_the_idle_budget_takes_the_last_cut_that_fits_and_a_small_one_on_a_poor_link():
    def offered(rate):
        rows = [Option(cut, sent, cut, sent / rate, 0) for cut, sent in enumerate([50, 20, 80, 10, 0])]
        return placement.Offered(np.array(rows).T)

    assert [placement.idle_budget(offered(100), budget).cut for budget in (0.9, 2.5, 9)] == [0, 2, 4]
    assert placement.idle_budget(offered(10), 2.5).cut == 1


@pytest.fixture
def plan(project):
    narrowing(project.folder / "m.onnx")
    project.write("board.toml", BOARD)
    project.write("server.toml", 'compute = "5 TFLOPS"\nmemory = "500 GB/s"')
    project.env["XDG_DATA_HOME"] = str(project.root)
    return CCWRAP, "split", "plan", "--device", "board.toml", "--server-profile", "server.toml"


def test_the_link_decides_between_remote_a_cut_and_local(project, plan):
    for link, cut in ("10GB/s", "remote"), ("10MB/s", "maxpool2"), ("100kB/s", "local"):
        report = json.loads(project.ok(*plan, "m.onnx", "--link", link, "--json"))
        assert report["chosen"]["cut"] == cut
        assert report["chosen"]["latency_seconds"] == min(each["latency_seconds"] for each in report["cuts"])


def test_it_prints_draws_and_writes_halves_that_stand_alone(project, plan):
    printed = project.ok(*plan, "m.onnx", "--cut", "tanh6", "--plot", "cuts.svg", "--halves", "out")
    assert "131 kB in 2" in printed and "<- given" in printed and b"Layers on the device" in project.read("cuts.svg")
    head, tail = (project.folder / "out" / name for name in ("head.onnx", "tail.onnx"))
    for half in head, tail:
        onnx.checker.check_model(half, full_check=True)
    x = np.ones((1, 8, 128, 128), "f")
    crossing = dict(zip((each.name for each in onnx.load(head).graph.output), whole(head)(x), strict=True))
    assert is_close(whole(tail)(crossing), whole(project.folder / "m.onnx")(x))


def test_an_operator_without_a_rule_is_named(project, plan):
    typed(project.folder / "m.onnx", "g (float[64] x) => (float y) { y = com.microsoft.FastGelu (x) }")
    assert "measured on this machine: com.microsoft.FastGelu (1)" in project.ok(*plan, "m.onnx")


def test_a_plan_from_made_up_inputs_says_when_their_values_matter(project, plan):
    text = "g (float[n] x, int64[1] count) => (float y) {{ s = {} y = ConstantOfShape (s) }}"
    np.savez(project.folder / "in.npz", x=np.ones(2, "f"), count=[3])
    for size, given, is_said in [
        ("Abs (count)", "--dim=n=2", True),
        ("Abs (count)", "--input=in.npz", False),
        ("Shape (x)", "--dim=n=2", False),
    ]:
        typed(project.folder / "m.onnx", text.format(size))
        done = project.run(*plan, "m.onnx", given)
        assert not done.returncode and (b"the size of 'y' depends on the inputs' values" in done.stderr) == is_said


def test_a_device_that_is_this_machine_is_timed(project, plan):
    """Its saved roofline would give the model two days."""
    Profile("wrong", 1e3, 1e9).write(project.root / "ccwrap" / "roofline.toml")
    report = json.loads(project.ok(*plan[:3], *plan[5:], "m.onnx", "--link", "1kB/s", "--latency", "100s", "--json"))
    assert report["device"]["name"] == "wrong" and report["chosen"]["cut"] == "local"


def test_what_is_wrong_is_named(project, plan):
    typed(project.folder / "open.onnx", "g (float[batch, 4] x) => (float y) { y = Relu (x) }")
    typed(project.folder / "odd.onnx", "g (float[4] x) => (float y) { y = Frobnicate (x) }")
    project.write("short.onnx", project.read("m.onnx")[:5000])
    np.save(project.folder / "x.npy", np.ones((2, 4)))
    np.save(project.folder / "pickled.npy", np.array([{}]))
    for arguments, message in {
        "open.onnx": "the dimension 'batch' of the input 'x' is unknown; give --dim batch=N",
        "open.onnx --dim batch=1 --dim btach=2": "did you mean 'batch'",
        "open.onnx --input x.npy": "x.npy: the input 'x' must be float32[batch, 4], and is float64[2, 4]",
        "open.onnx --input pickled.npy": "pickled.npy is damaged, or no .npy",
        "odd.onnx": "Frobnicate",
        "short.onnx": "short.onnx is damaged",
        "absent.onnx": "absent.onnx: No such file",
        "m.onnx --cut relu44": "did you mean 'relu4'",
    }.items():
        done = project.run(*plan, *arguments.split())
        assert done.returncode == 1 and message in done.stderr.decode() and b"Traceback" not in done.stderr
