"""Bundles and packages that are wrong on purpose, or past a limit."""

import io
import stat
import tarfile

import pytest
from support.forge import file_entry, forge, sealed, tar_member
from support.packages import File, tar_bytes, write, zstd
from support.sandbox import ENVPACK, OFFLINE, SANITIZED, tree

CAPPED = [] if SANITIZED else ["prlimit", f"--data={400 << 20}", "--cpu=20"]
pytestmark = pytest.mark.thinned


def test_a_bundle_written_from_the_documentation_installs(box):
    prefix = box.install(forge(box / "b", [file_entry("a", mode=0o6755, unknown="ignored")]))
    assert (prefix / "a").read_text() == "data" and not (prefix / "a").stat().st_mode & (
        stat.S_ISUID | stat.S_ISGID
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"entries": [file_entry("../outside/a")]},
        {"entries": [file_entry("%2e%2e/outside/a")]},
        {"entries": [file_entry("/outside/a")]},
        {"entries": [{"path": "link", "link": "../outside"}, file_entry("link/a")]},
        {"entries": [{"path": "bin", "link": "../outside"}]},
        {"entries": [{"path": "conda-meta", "link": "../outside"}]},
        {"entries": [file_entry(".envpack/state.json")]},
        {"entries": [file_entry("a")], "placement": {"folders": [["", "../outside"]]}},
        {"entries": [file_entry("a"), file_entry("b")], "placement": {"moves": [["a", "b"]]}},
        {"entries": [file_entry("a", size=5)]},
        {"entries": [file_entry("a", mode=4e22)]},
        {"entries": [file_entry("a", sites=[{"kind": "text", "offset": 3, "original": "xx"}])]},
        {"entries": [], "package": {"kind": "conda", "name": "../../outside/a", "conda_record": {}}},
        {
            "entries": [{"path": "link", "link": "../outside"}],
            "package": {"kind": "wheel", "dist_info": "link"},
        },
    ],
)
def test_nothing_is_written_outside_the_prefix(box, keys):
    (box / "outside").mkdir()
    bundle = forge(box / "b", **keys)
    before = tree(box.folder)
    box.install(bundle, code=3)
    assert tree(box.folder) == before


@pytest.mark.parametrize("name", ["../outside", "/outside"])
def test_an_archive_cannot_leave_its_place(box, name):
    assert "outside" in box.refusal(3, archives=[{"path": write(box / "a.tar", tar_bytes({name: "x"}))}])


def test_devices_and_setuid_bits_of_an_archive_do_not_survive(box):
    data = io.BytesIO(
        tar_bytes({"bin/su": File("x", 0o4755), "lib/out": File(link="/tmp"), "lib/out/through": "x"})
    )
    with tarfile.open(fileobj=data, mode="a") as tar:
        device = tarfile.TarInfo("lib/null")
        device.type = tarfile.CHRTYPE
        tar.addfile(device)
    prefix = box.deploy(archives=[{"path": write(box / "a.tar", data.getvalue())}])
    assert stat.S_IMODE((prefix / "bin/su").stat().st_mode) < 0o1000
    assert not (prefix / "lib/null").exists() and not (prefix / "lib/out").is_symlink()


def test_a_feature_of_a_later_version_is_named(box):
    box.install(forge(box / "b", [], change=lambda index: index.update(requires={"teleport": "9.0"})), code=1)
    assert "'teleport', which needs envpack 9.0" in box.installed.stderr


def first_frame(**changes):
    return lambda index: index["members"][0]["frames"][0].update(changes)


@pytest.mark.parametrize(
    ("make", "part"),
    [
        (lambda file: write(file, sealed(zstd(tar_member("envpack.json", b" " * (65 << 20))))), "limit"),
        (
            lambda file: write(file, sealed(zstd(tar_member("envpack.json", b"[" * 1_000_000)))),
            "nests deeper",
        ),
        (lambda file: write(file, sealed(zstd(tar_member("envpack.json", b"{}"), "--long=31"))), "memory"),
        (lambda file: forge(file, [], change=first_frame(raw_size=1 << 40)), "expands past the limit"),
        (lambda file: forge(file, [], change=first_frame(raw_size=10_000)), "stated length"),
        (
            lambda file: forge(file, [], table=b'{"files":[' + b"\n{}," * 1_100_000 + b"\n]}\n"),
            "limit of 1000000 entries",
        ),
        (lambda file: forge(file, [file_entry("a/" * 50_000 + "a")]), "limit of 2048 bytes"),
    ],
)
def test_a_bundle_past_a_limit_is_refused_quickly(box, make, part):
    done = box.run(*CAPPED, OFFLINE, "install", make(box / "b"), "--prefix", box.prefix, code=3)
    assert part in done.stderr and not box.prefix.exists()


LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{i}: &a{i} [{f'*a{i - 1}, ' * 10}]\n" for i in range(1, 12)
)


@pytest.mark.parametrize(
    "text",
    ["#" * 5_000_000, "a: " + "[" * 100_000, "a: " + "{a: " * 40 + "}" * 40, LAUGHS],
    ids=["size", "open", "nesting", "aliases"],
)
def test_a_manifest_past_a_limit_is_refused_quickly(box, text):
    done = box.run(*CAPPED, ENVPACK, "build", write(box / "m.yaml", text), code=2)
    assert "m.yaml" in done.stderr and ("limit" in done.stderr or "not YAML" in done.stderr)
