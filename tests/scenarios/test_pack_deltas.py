"""A delta from `pack` holds what has changed, and not what the install did to the base's files."""

import os

import pytest
from support.packages import PLACEHOLDER, File, make_wheel, write
from support.sandbox import tree


def pack_delta(box, base, name):
    box.envpack("pack", box.prefix, "--name", "demo", "--base", base, "-o", name)
    return box / name


def test_files_that_name_the_prefix_stay_at_home_through_a_chain_of_deltas(box):
    noise = os.urandom(500_000)
    files = {
        "lib/named.so": File(b"\x7fELF" + noise + f"\0{PLACEHOLDER}/lib\0".encode(), patch="binary"),
        "etc/long.conf": File(f"{PLACEHOLDER}\n{noise.hex()}", patch="text"),
        "etc/edited.conf": File(f"{PLACEHOLDER}\n", patch="text"),
    }
    box.channel.add("app", files=files)
    base = box.build(conda=["app"])
    box.install(base)
    server = box.install(base, box / "a-server-with-a-longer-path")
    for number in range(4):
        write(box.prefix / "etc/edited.conf", f"{box.prefix} {number}\n")
        base = pack_delta(box, base, f"delta-{number}")
        assert base.stat().st_size < 20_000
        box.offline("update", base, "-p", server, "--no-sync")
        assert (server / "etc/edited.conf").read_text() == f"{server} {number}\n"
        assert (server / "etc/long.conf").read_text() == f"{server}\n{noise.hex()}"
        assert f"\0{server}/lib\0".encode() in (server / "lib/named.so").read_bytes()
    box.offline("verify", "-p", server)


@pytest.mark.slow
def test_a_real_python_leaves_its_bytecode_at_home_too(pybox):
    base = pybox.build(conda=["numpy"])
    pybox.install(base, None, "--no-check")
    donor = pybox.install(base, pybox / "donor", "--no-check")
    pybox.inside("pip", "install", "--no-index", make_wheel(pybox.folder, "app"))
    delta = pack_delta(pybox, base, "delta")
    assert delta.stat().st_size < base.stat().st_size / 50
    new = pybox.install(delta, pybox / "new", "--reuse", donor, "--no-check")
    before = tree(new)
    assert pybox.python("import app, json, numpy, pip; print(app.__version__)", prefix=new) == "1.0"
    assert tree(new) == before  # no bytecode was stale
