"""Real server processes, reached over real sockets, through a proxy that slows and breaks the link."""

import http.client
import os
import pickle
import signal
import threading
from collections import Counter

import numpy as np
import pytest
import trustme

from ccwrap.measure.roofline import Profile
from ccwrap.split import Splitter, UserError, tensors
from ccwrap.split.network import Network
from tests.support import architectures
from tests.support.networks import BOARD, inputs, is_close, narrowing, typed, whole
from tests.support.project import CCWRAP, wait_until
from tests.support.servers import serving
from tests.support.slowed import Slowed

DEVICE = Profile("", 1e9, 1e10)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("split")
    narrowing(folder / "m.onnx")
    architectures.lenet(folder / "lenet.onnx")
    text = "g (float[n, 2] x, int64[n] k) => (float y, float z) { y = Neg (x) a = Exp (y) z = Gather (a, k) }"
    typed(folder / "open.onnx", text)
    (folder / "slow.toml").write_text(BOARD)
    (folder / "fast.toml").write_text('compute = "1 TFLOPS"\nmemory = "100 GB/s"')
    return folder


@pytest.fixture(scope="module")
def shared(folder):
    models = folder / "m.onnx", folder / "open.onnx"
    with serving(*models, "--profile", folder / "fast.toml", "--max-request", "1MB") as served:
        yield served


@pytest.fixture
def served(shared):
    shared.proxy.state, shared.proxy.rate = "up", float("inf")
    return shared


def splitter(model, servers, **options):
    return Splitter(model, servers, **{"device": DEVICE, "interval": 0.4, "timeout": 60} | options)


def test_run_writes_the_whole_models_outputs(project, folder, served):
    stack = np.stack(list(inputs(model := folder / "m.onnx", 3)))
    run = CCWRAP, "split", "run", model, "--server", served.proxy.address, "--device", folder / "slow.toml"
    for given, cut in (stack[0], "tanh6"), (stack, "remote"):
        np.save(project.folder / "x.npy", np.asfortranarray(given))
        printed = project.ok(*run, "--input", "x.npy", "--output", "y.npy", "--cut", cut)
        assert f"cut at {cut}, finished by {served.proxy.address}" in printed
        expected = [whole(model)(x)[0] for x in stack]
        assert is_close([np.load(project.folder / "y.npy")], [np.stack(expected) if given is stack else expected[0]])


def test_named_inputs_and_what_was_done_before_a_failure(project, folder, served):
    np.savez(project.folder / "in.npz", x=np.ones((3, 1, 2), "f"), k=[[0], [0], [7]])
    run = CCWRAP, "split", "run", folder / "open.onnx", "--server", served.proxy.address, "--input", "in.npz"
    assert b"needs a .npz" in project.run(*run, "--output", "out.npy").stderr
    done = project.run(*run, "--output", "out.npz", "--cut", "y", "--device", folder / "slow.toml")
    assert done.returncode == 1 and b"input 2: " in done.stderr and b"fails on this input" in done.stderr
    assert np.load(project.folder / "out.partial.npz")["y"].tolist() == [[[-1, -1]]] * 2


def test_open_dimensions_and_an_input_that_is_too_large_for_the_server(folder, served):
    with splitter(folder / "open.onnx", served.proxy.address, cut="a") as stream:
        for rows, server in (3, served.proxy.address), (0, served.proxy.address), (200_000, None):
            feeds = {"x": np.ones((rows, 2), "f"), "k": np.arange(rows)}
            result = stream.run(feeds)
            assert is_close(result.outputs.values(), whole(folder / "open.onnx")(feeds)) and result.server == server
        with pytest.raises(UserError, match="the input 'k' is missing"):
            stream.run({"x": np.ones((3, 2), "f")})


@pytest.mark.parametrize("wrong", [{"timeout": "5s"}, {"budget": -1}, {"cut": 3}, {"policy": "fast"}])
def test_a_wrong_keyword_is_named(folder, wrong):
    with pytest.raises(UserError, match=next(iter(wrong))):
        splitter(folder / "m.onnx", [], **wrong)


def test_a_thousand_inputs_outlive_a_killed_server_and_a_dropped_link(folder):
    model = folder / "lenet.onnx"
    given, reference, places = list(inputs(model, 1000)), whole(model), []
    with (
        serving(model, "--profile", folder / "fast.toml") as first,
        serving(model, "--profile", folder / "slow.toml") as second,
        splitter(Network(model, 1), [first.proxy.address, second.proxy.address], cut="maxpool2") as stream,
    ):
        for number, (x, result) in enumerate(zip(given, stream.map(given), strict=True)):
            assert is_close([result.output], reference(x))
            places.append(result.server)
            if number == 300:
                first.process.kill()
            elif number == 500:
                second.proxy.allowance[0] = 60_000  # in the middle of a request
            elif number == 700:
                second.proxy.state = "up"
                wait_until(lambda: stream.run(x).server)  # noqa: B023
    assert len(places) == 1000 and first.proxy.address in places[:300]
    assert set(places[320:500]) == set(places[720:]) == {second.proxy.address} and set(places[520:700]) == {None}


@pytest.mark.parametrize("fault", ["silent", "reply cut short"])
def test_an_input_whose_answer_never_comes_finishes_here(folder, served, fault):
    (x,) = inputs(model := folder / "m.onnx", 1)
    with splitter(model, served.proxy.address, cut="relu4", timeout=2, interval=3600) as stream:
        if fault == "silent":
            served.proxy.state = "silent"
        else:
            served.proxy.allowance[1] = 100
        result = stream.run(x)
    assert result.server is None and is_close([result.output], whole(model)(x))


def test_the_cut_follows_the_link_both_ways(folder, served):
    (x,), network = inputs(folder / "m.onnx", 1), Slowed(folder / "m.onnx", 1)
    network.factor = 50
    with splitter(network, served.proxy.address) as stream:
        for rate, cuts in (2e6, {"maxpool2"}), (2e4, {"local"}), (1e9, {"remote", "maxpool0", "maxpool1", "maxpool2"}):
            served.proxy.rate = rate
            wait_until(lambda: stream.run(x).cut in cuts)  # noqa: B023
            assert is_close([stream.run(x).output], whole(folder / "m.onnx")(x))


def test_the_fastest_idle_server_takes_the_task_and_a_hash_spreads_the_rest(folder, served):
    model, slowest = folder / "m.onnx", folder / "slowest.toml"
    slowest.write_text('compute = "10 MFLOPS"\nmemory = "1 GB/s"')
    with serving(model, "--profile", slowest) as slow:
        fast, given = served.proxy.address, list(inputs(model, 60))
        with splitter(model, [slow.proxy.address, fast], cut="maxpool2", interval=3600) as stream:
            assert {stream.run(x).server for x in given[:5]} == {fast}
            served.proxy.rate = slow.proxy.rate = 2e5
            shares = Counter(result.server for result in stream.map(given, window=60))
    assert shares.keys() == {fast, slow.proxy.address} and min(shares.values()) > 10


def test_results_before_a_wrong_input_come_out_and_a_reused_buffer_does_no_harm(folder, served):
    given, buffer, seen = list(inputs(model := folder / "m.onnx", 4)), np.empty((1, 8, 128, 128), "f"), []

    def frames():
        for x in given:
            buffer[:] = x
            yield buffer
        yield buffer[0]

    with (
        splitter(model, served.proxy.address, cut="remote") as stream,
        pytest.raises(UserError, match=r"float32\[8, 128"),
    ):
        for result in stream.map(frames(), window=5):
            seen.append(result.output)
    assert is_close(seen, [whole(model)(x)[0] for x in given])


def test_a_source_that_waits_holds_no_result_back(folder):
    answered = threading.Event()

    def frames():
        yield from inputs(folder / "m.onnx", 1)
        assert answered.wait(30)

    with splitter(folder / "m.onnx", []) as stream:
        assert [answered.set() or result.cut for result in stream.map(frames(), window=4)] == ["local"]


def ask(served, path, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", served.port, timeout=30)
    connection.request("POST", path, body, {name.replace("_", "-"): value for name, value in headers.items()})
    with connection.getresponse() as reply:
        return reply.status, reply.read().decode(errors="replace")


def test_the_server_checks_every_request(folder, served):
    path = f"/v1/models/{Network(folder / 'm.onnx').graph.hash}/cuts/"
    good = np.ones((1, 8, 16, 16), "f")
    for where, body, status, message in [
        (path + "3", {"maxpool2": good}, 200, "globalaveragepool"),
        (path + "3", {"maxpool2": good.astype("i")}, 422, "must be float32[1, 8, 16, 16], and is int32"),
        (path + "3", {"maxpool2": good[0]}, 422, "and is float32[8, 16, 16]"),
        (path + "3", {"other": good}, 422, "there is no tensor 'other'"),
        (path + "3", {}, 422, "'maxpool2' is missing"),
        (path + "3", pickle.dumps(good), 422, "not in the safetensors format"),
        (path + "30", {}, 404, "no such cut"),
        ("/v1/models/00/cuts/3", {}, 404, "not started with"),
        ("/v1/ping?reply=999999999", b"", 400, "up to"),
    ]:
        answer = ask(served, where, tensors.encode(body) if isinstance(body, dict) else body)
        assert answer[0] == status and message in answer[1]
    # No byte of these bodies is ever sent.
    assert ask(served, path + "3", Content_Length="20000")[0] == 413
    assert ask(served, path + "0", Content_Length=str(1 << 40), Expect="100-continue")[0] == 413
    assert ask(served, path + "3", Transfer_Encoding="chunked")[0] == 411


def test_a_server_with_another_model_is_an_error_and_an_absent_one_is_not(folder, served):
    with pytest.raises(UserError, match="was not started with this model"):
        splitter(folder / "lenet.onnx", served.proxy.address)
    served.proxy.drop()
    with splitter(folder / "m.onnx", served.proxy.address, cut="remote") as stream:
        (x,) = inputs(folder / "m.onnx", 1)
        assert stream.run(x).server is None
        served.proxy.state = "up"
        wait_until(lambda: stream.run(x).server)


def test_any_other_address_needs_a_token(project, folder):
    for host in "0.0.0.0", "", "::":
        done = project.run(CCWRAP, "split", "serve", folder / "m.onnx", "--host", host)
        assert done.returncode == 1 and b"needs a token" in done.stderr


def test_a_token_and_tls(folder, tmp_path):
    authority, model = trustme.CA(), folder / "m.onnx"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    authority.cert_pem.write_to_path(trusted := tmp_path / "ca.pem")
    options = "--profile", folder / "fast.toml", "--certificate", tmp_path / "server.pem"
    with serving(model, *options, env=os.environ | {"CCWRAP_TOKEN": "sesame"}) as served:
        address = served.proxy.address
        with splitter(model, address, token="sesame", ca_file=trusted, cut="remote") as stream:
            assert stream.run(*inputs(model, 1)).server == address
        for token in "", "sesam":
            with pytest.raises(UserError, match="401: the token is wrong or missing"):
                splitter(model, address, token=token, ca_file=trusted)
        with pytest.raises(UserError, match="CERTIFICATE_VERIFY_FAILED"):
            splitter(model, f"https://{address}", token="sesame")
        served.process.send_signal(signal.SIGTERM)
        assert served.process.wait(30) == 0
