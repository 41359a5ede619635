"""What a release made, every later version reads. tests/formats/ has a folder for each format version."""

import shutil

import pytest
from support.sandbox import ROOT, tree


@pytest.fixture(params=sorted(ROOT.glob("tests/formats/[0-9]*")), ids=lambda folder: folder.name)
def frozen(request, box):
    return shutil.copytree(request.param, box / "frozen")


def assert_holds(box, version):
    prefix = box.prefix
    assert box.inside("alias") == f"{version} {prefix} {prefix}/share"
    assert (prefix / "share/binary").read_text() == f"\0{prefix}/etc".ljust(260, "\0") + "\0end"
    assert [file.name for file in prefix.glob("share/only-*")] == [f"only-{version}"]
    assert str(prefix) in (prefix / "bin/wheeled").read_text() and (prefix / "lib/libextra.so.1").exists()
    assert box.json("verify", "-p", prefix)["added"] == []


def test_the_lock_builds_unchanged(box, frozen):
    before = tree(frozen)
    box.envpack("build", frozen / "frozen.yaml", "--locked", "-o", "again")
    box.install("again", None, "--no-check")
    assert_holds(box, 2)
    assert tree(frozen) == before


@pytest.mark.parametrize("name", ["bundle.tar.zst", "parts.tar.zst.001"])
def test_the_bundle_installs_and_takes_the_delta(box, frozen, name):
    box.install(frozen / name, None, "--no-check", "--trust", frozen / "key.pub")
    assert_holds(box, 1)
    assert box.json("update", frozen / "delta.tar.zst", "-p", box.prefix, "--no-check")["changes"] == [
        "~ tool 1 -> 2"
    ]
    assert_holds(box, 2)


def test_the_prefix_verifies_moves_and_serves_as_a_base(box, frozen):
    box.prefix.mkdir()
    box.run("tar", "-xf", frozen / "prefix.tar.gz", "-C", box.prefix, "--strip-components=1")
    assert box.json("relocate", "-p", box.prefix)["from"] == ["/opt/frozen"]
    assert_holds(box, 2)
    assert box.json("build", frozen / "frozen.yaml", "--base", box.prefix, "-o", "delta")["changes"] == []
    assert (
        "not signed" in box.offline("update", "delta", "-p", box.prefix, code=3).stderr
    )  # it remembers the key


def test_the_prefix_rolls_back(box, frozen):
    (box / "root/opt").mkdir(parents=True)
    box.run("tar", "-xf", frozen / "prefix.tar.gz", "-C", "root/opt")
    box.offline("update", "--rollback", "-p", "/opt/frozen", "--destdir", "root")
    (box / "root/opt/frozen").rename(box.prefix)
    box.offline("relocate", "-p", box.prefix)
    assert_holds(box, 1)
