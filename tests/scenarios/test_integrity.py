"""No wrong byte is accepted, however the bundle is carried."""

import json
import os
import random
import shutil

import pytest
from support.forge import sealed, split_head
from support.packages import PLACEHOLDER, File, write, zstd
from support.sandbox import ENVPACK, SANITIZED, make_key, tree


@pytest.fixture
def bundle(box):
    files = {
        "bin/tool": File(f"#!/bin/sh\necho {PLACEHOLDER}\n", 0o755, patch="text"),
        "lib/data.bin": File(f"\1{PLACEHOLDER}\0tail", patch="binary"),
        "lib/link": File(link="data.bin"),
        "share/noise": os.urandom(80_000),
    }
    box.channel.add("tool", files=files)
    return box.build(conda=["tool"])


@pytest.mark.parametrize("damage", ["flip", "cut"])
@pytest.mark.thinned
def test_every_byte_of_the_index_and_a_sample_of_the_rest(box, bundle, damage):
    data = bundle.read_bytes()
    head = len(data) - len(split_head(data)[2])
    chance = random.Random(5)
    places = [
        *range(head),
        *chance.sample(range(head, head + 3000), 30),
        *chance.sample(range(head, len(data)), 30),
    ]
    places += range(len(data) - 30, len(data))
    box.prefix.mkdir()
    with open(bundle, "r+b", buffering=0) as file:
        for at in sorted(places[:: 25 if SANITIZED else 1], reverse=True):
            if damage == "cut":
                file.truncate(at)
            else:
                os.pwrite(file.fileno(), bytes([data[at] ^ 1 << chance.randrange(8)]), at)
            box.install(bundle, code=3)
            assert os.listdir(box.prefix) == []
            if at >= head:
                box.offline("verify", bundle, code=3)
            if damage == "flip":
                os.pwrite(file.fileno(), data[at : at + 1], at)


def test_verify_accepts_the_bundle_and_nothing_after_it(box, bundle):
    assert box.json("verify", bundle)["id"] == box.json("inspect", bundle)["id"]
    write(bundle, bundle.read_bytes() + b"\0")
    box.offline("verify", bundle, code=3)


def test_verify_lists_what_differs_in_a_prefix(box, bundle):
    prefix = box.install(bundle)
    write(prefix / "share/mine", "added")
    assert box.json("verify", "--prefix", prefix)["added"] == ["share/mine"]
    write(
        prefix / "lib/data.bin", (prefix / "lib/data.bin").read_bytes().replace(b"/env", b"/evn")
    )  # inside a patch
    write(prefix / "bin/activate", "edited")
    (prefix / "bin/tool").chmod(0o644)
    (prefix / "lib/link").unlink()
    (prefix / "lib/link").symlink_to("elsewhere")
    (prefix / "share/noise").unlink()

    found = box.json("verify", "--prefix", prefix, code=3)

    assert found["changed"] == ["bin/activate", "bin/tool", "lib/data.bin", "lib/link"] and found[
        "missing"
    ] == ["share/noise"]
    assert "missing  share/noise" in box.offline("verify", "--prefix", prefix, code=3).stdout
    box.offline("update", bundle, "--prefix", prefix, "--force")
    assert box.json("verify", "--prefix", prefix)["added"] == ["share/mine"]


def test_verify_is_quiet_about_ordinary_use_but_not_about_forged_bytecode(pybox):
    prefix = pybox.deploy()
    library = prefix / "lib/python3.11"
    os.utime(library / "string.py")
    shutil.rmtree(library / "json/__pycache__")
    pybox.inside("python", "-O", "-c", "import json, string")
    pybox.python("import string")
    found = pybox.json("verify", "--prefix", prefix)
    assert found["changed"] == found["missing"] == found["added"] == []
    forged = library / "__pycache__/shlex.cpython-311.pyc"
    write(forged, forged.read_bytes().replace(b"posix", b"POSIX"))
    assert pybox.json("verify", "--prefix", prefix, code=3)["changed"] == [str(forged.relative_to(prefix))]


def test_trust_refuses_all_but_the_signed_bundle_and_the_prefix_remembers(box, bundle):
    make_key(box, "ours"), make_key(box, "theirs")
    unsigned = write(box / "unsigned", bundle.read_bytes())

    def refused(file, cause):
        box.install(file, None, "--trust", "ours.pub", code=3)
        assert cause in box.installed.stderr and not box.prefix.exists() and not box.debris()

    refused(bundle, "not signed")
    box.envpack("sign", bundle, "--key", "theirs.pem")
    refused(bundle, "not with a trusted key")
    box.envpack("sign", bundle, "--key", "ours.pem")
    index, records, body = split_head(bundle.read_bytes())
    altered = zstd(zstd(index, "-d").replace(b'"name":"demo"', b'"name":"evil"'))
    refused(write(box / "altered", sealed(altered, records) + body), "altered after it was signed")
    box.offline("verify", "altered")  # so only the signature stands in its way

    assert box.json("verify", bundle, "--trust", "ours.pub")["id"] == box.json("verify", unsigned)["id"]
    (
        write(box / "signature", records[-64:]),
        write(box / "message", b"envpack bundle\0" + bytes.fromhex(box.json("inspect", bundle)["id"])),
    )
    box.run(
        "openssl",
        "pkeyutl",
        "-verify",
        "-pubin",
        "-inkey",
        "ours.pub",
        "-rawin",
        "-in",
        "message",
        "-sigfile",
        "signature",
    )
    box.run("tar", "-tf", bundle)
    write(box / "saved.pub", (box / "ours.pub").read_text().replace("\n", "\r\n").encode("utf-16"))
    box.install(bundle, None, "--trust", "saved.pub")
    assert (
        "not signed"
        in box.offline("update", box.build(conda=["tool"], env={"A": "b"}), "-p", box.prefix, code=3).stderr
    )
    assert "-pubout" in box.offline("verify", bundle, "--trust", "ours.pem", code=2).stderr


def test_a_key_that_is_given_later_is_remembered_through_a_rollback(box, bundle):
    make_key(box, "key")
    box.install(bundle)
    newer = box.build(conda=["tool"], env={"A": "b"}, output="newer")
    box.offline("update", newer, "-p", box.prefix)
    box.envpack("sign", newer, "--key", "key.pem")
    assert "already" in box.offline("update", newer, "-p", box.prefix, "--trust", "key.pub").stdout
    box.offline("update", "--rollback", "-p", box.prefix)
    box.offline("update", bundle, "-p", box.prefix, code=3)


def test_a_self_extracting_file(box, bundle):
    box.program = ENVPACK
    box.build(conda=["tool"])
    program = box.json("build", "demo.yaml", "--self-extracting")["bundle"]
    assert program.endswith("bundles/demo.run")
    make_key(box, "key")
    box.envpack("sign", program, "--key", "key.pem")
    box.offline("verify", program, "--trust", "key.pub")
    box.run(program, "--prefix", box.prefix, env={"PATH": ""})
    assert json.loads(box.run(program, "inspect", "--json").stdout)["name"] == "demo"
    installed = tree(box.prefix)
    shutil.rmtree(box.prefix)
    assert tree(box.install(bundle)) == installed

    data = (box / program).read_bytes()
    write(box / program, data[:-1000])
    box.run(program, "--prefix", "other", code=3)
    write(box / program, data[:5000] + bytes([data[5000] ^ 1]) + data[5001:])
    assert "program at its start" in box.offline("verify", program, "--trust", "key.pub", code=3).stderr


@pytest.mark.parametrize("fault", ["missing", "cut", "flipped"])
@pytest.mark.thinned
def test_parts_are_joined_and_a_bad_one_is_named(box, bundle, fault):
    size = 20_000 if SANITIZED else 300_000
    parts = [
        box / name for name in box.json("build", "demo.yaml", "-o", "p.tar.zst", "--split", size)["files"]
    ]
    assert len(parts) > 3 and max(part.stat().st_size for part in parts) == size
    make_key(box, "key")
    box.envpack("sign", parts[0], "--key", "key.pem")
    box.run("sh", "-c", "cat p.tar.zst.* | tar --zstd -t")
    for part in (parts[0], parts[2], parts[-1]):
        data = part.read_bytes()
        if fault == "missing":
            part.unlink()
        else:
            write(part, data[:-1] + (b"" if fault == "cut" else bytes([data[-1] ^ 1])))
        box.install(parts[1], code=3)
        assert [one for one in parts if one.name in box.installed.stderr] == [
            part
        ] and not box.prefix.exists()
        write(part, data)
    box.install(parts[0], None, "--trust", "key.pub")
