"""Measured and typed profiles."""

import json

import pytest

from ccwrap.core.errors import UserError
from ccwrap.measure import roofline
from ccwrap.measure.quantities import COMPUTE, RATE, SIZE, TIME
from ccwrap.measure.roofline import Link, Profile
from tests.support.networks import BOARD, narrowing
from tests.support.project import CCWRAP
from tests.support.servers import serving


def test_it_measures_saves_and_draws_this_machine_and_a_link(project):
    board = project.write("board.toml", BOARD)
    with serving(narrowing(project.folder / "m.onnx"), "--profile", board) as served:
        served.proxy.rate = 2e6
        printed = project.ok(CCWRAP, "roofline", "--json", "--server", served.proxy.address, XDG_DATA_HOME=project.root)
    saved = roofline.read(project.root / "ccwrap" / "roofline.toml")
    assert saved.compute == pytest.approx(json.loads(printed)["compute"], rel=0.01)
    assert 1e8 < saved.compute < 1e14 and 1e7 < saved.memory < 1e13 and saved.caches
    assert max(saved.link.up, saved.link.down) < 4e6  # a busy machine can only make it slower
    assert "Operations per byte sent" in (project.root / "ccwrap" / "roofline.svg").read_text()


def test_a_typed_profile_is_drawn_and_left_as_it_is(project):
    text = project.write(
        "board.toml", b"\xef\xbb\xbf" + (BOARD + 'link = "64 Mbit/s"').replace("\n", "\r\n").encode()
    ).read_bytes()
    assert 'link = "8 MB/s"' in project.ok(CCWRAP, "roofline", "--profile", "board.toml", "--plot", "board.png")
    assert project.read("board.png").startswith(b"\x89PNG") and project.read("board.toml") == text


def test_the_lowest_of_three_roofs_holds():
    board = Profile("", 24e9, 1e9, ((1000, 8e9),), Link(8e6, 8e6))
    assert [board.attainable(*each) for each in [(1,), (163,), (163, 100)]] == [1e9, 24e9, 8e8]
    assert [board.seconds(0, 8e9, footprint) for footprint in (1000, 1001)] == [1, 8]


def test_a_profile_survives_its_file(tmp_path):
    profile = Profile('a "b" \\ é', 2.5e12, 3e10, ((49152, 4e11), (1 << 25, 9e10)), Link(1e6, 5e7, 0.0025))
    profile.write(tmp_path / "p.toml")
    assert roofline.read(tmp_path / "p.toml") == profile


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        (RATE, "8MB/s", 8e6),
        (RATE, "8 Mb/s", 1e6),
        (RATE, "100 mbps", 12.5e6),
        (RATE, "1 GiB/s", 2**30),
        (RATE, 25e6, 25e6),
        (COMPUTE, "1.5 tflop/s", 1.5e12),
        (SIZE, "512 KiB", 2**19),
        (TIME, "2ms", 0.002),
    ],
)
def test_units_are_read_as_people_write_them(kind, text, value):
    assert kind.parse(text, "") == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOARD.replace('"24 GFLOPS"', "24"), "compute: 24 is not a positive number with a unit"),
        (BOARD.replace("1 GB", "1,5 GB"), "memory: '1,5 GB/s'"),
        (BOARD.replace("1 GB", "0 GB"), "memory: '0 GB/s'"),
        (BOARD.replace("1 GB", "1 gb"), "could be bits or bytes"),
        (BOARD.replace("memory", "memroy"), "did you mean 'memory'"),
        ('compute = "1 GFLOPS"', "memory is missing"),
        (BOARD + 'latency = "1 ms"', "link is missing"),
        (BOARD + '[caches]\nlink = "1 MB/s"', "move link above"),
        (BOARD + "version = 2", "upgrade ccwrap"),
        ("compute = 24 GFLOPS", "line 1"),
    ],
)
def test_a_wrong_profile_is_named(tmp_path, text, message):
    (path := tmp_path / "board.toml").write_text(text)
    with pytest.raises(UserError, match=f"board.toml: .*{message}"):
        roofline.read(path)
