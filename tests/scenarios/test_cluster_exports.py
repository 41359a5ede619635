"""A squashfs image is an install at its mount point, and a tar works wherever it is unpacked."""

import json
import os

import pytest
from support.accounts import GUEST, needs_root
from support.disks import mounted
from support.packages import PLACEHOLDER, File, sha256, write
from support.sandbox import tree


@pytest.fixture
def tool(box):
    files = {
        "bin/tool": File(f"#!/bin/sh\necho {PLACEHOLDER}\n", 0o755, patch="text"),
        "lib/link": File(link="../bin/tool"),
        "share/odd name \u00e9/" + "long" * 40: "data",
    }
    box.channel.add("tool", files=files)
    return box.build(conda=["tool"])


def squash(box, bundle, output="env.sqfs", **options):
    box.envpack("export", bundle, "--format", "squashfs", "--prefix", box.prefix, "-o", output, **options)
    return box / output


def test_an_image_holds_an_install_and_is_always_the_same(box, tool):
    image = squash(box, tool)
    again = squash(box, tool, "again", umask=0o077, env={"SOURCE_DATE_EPOCH": "5"})
    assert sha256(image) == sha256(again) and not box.prefix.exists()
    box.run("unsquashfs", "-d", "unpacked", image)
    (box.install(tool) / ".envpack/lock").unlink()
    assert tree(box / "unpacked") == tree(box.prefix)
    assert (box / "unpacked/bin/tool").stat().st_mtime == (box.prefix / "bin/tool").stat().st_mtime


@needs_root
def test_a_user_makes_an_image_and_uses_it_where_the_kernel_mounts_it(shared):
    box = shared
    box.channel.add("tool", files={"bin/tool": File(f"#!/bin/sh\necho {PLACEHOLDER}\n", 0o755, patch="text")})
    bundle = box.build(conda=["tool"])
    program = write(box / "tools/envpack", box.program.read_bytes())
    program.chmod(0o755)
    export = ["export", bundle, "--format", "squashfs", "--prefix", box.prefix, "-o", "env.sqfs"]
    box.run(program, *export, env={"ENVPACK_CACHE_DIR": box / "own-cache"}, **GUEST.options)
    with mounted(box.prefix, "-o", "loop,ro", box / "env.sqfs"):
        assert box.by(GUEST, "run", "-p", box.prefix, "--", "tool").stdout == f"{box.prefix}\n"
        box.by(GUEST, "verify", "-p", box.prefix)
        box.by(GUEST, "install", bundle, "-p", "copy", "--reuse", box.prefix, "--no-sync")
    with mounted(box / "elsewhere", "-o", "loop,ro", box / "env.sqfs") as elsewhere:
        assert "exported for" in box.offline("relocate", "-p", elsewhere, code=1).stderr


@pytest.mark.slow
def test_python_runs_from_an_image_under_squashfuse(pybox):
    image = squash(pybox, pybox.build(conda=["numpy"], check={"imports": ["numpy"]}))
    pybox.prefix.mkdir()
    if not os.access("/dev/fuse", os.W_OK):
        pytest.skip("this machine has no FUSE")
    pybox.run("squashfuse", image, pybox.prefix)
    try:
        assert pybox.checks()["import.numpy"]["status"] == "pass"
        loads = pybox.offline("run", "-p", pybox.prefix, "--", "python", "-v", "-c", "import numpy").stderr
        assert (
            "numpy/__pycache__/__init__" in loads and "stale" not in loads and "could not create" not in loads
        )
    finally:
        pybox.run("fusermount3", "-u", pybox.prefix)


def test_what_an_image_needs(box, tool):
    assert "absolute" in box.envpack("export", tool, "--format", "squashfs", "-o", "out", code=2).stderr
    failing = write(box / "programs/mksquashfs", "#!/bin/sh\necho No space left >&2; exit 1")
    export = ["export", tool, "--format", "squashfs", "--prefix", "/opt/env", "-o", "out"]
    assert "squashfs-tools" in box.envpack(*export, env={"PATH": failing.parent}, code=1).stderr
    failing.chmod(0o755)
    assert "No space left" in box.envpack(*export, env={"PATH": failing.parent}, code=1).stderr
    assert not (box / "out").exists() and not box.debris()


@pytest.mark.parametrize(("name", "is_gzip"), [("env.tar", False), ("env.TAR.GZ", True), ("env.tgz", True)])
def test_a_tar_can_be_made_a_whole_install(box, tool, name, is_gzip):
    document = box.json("export", tool, "--format", "tar", "-o", name)
    assert document["naming_prefix"] == ["bin/tool"] and ("Spark" in str(document["warnings"])) != is_gzip
    box.envpack("export", tool, "--format", "tar", "-o", f"again-{name}", umask=0o077)
    assert sha256(box / name) == sha256(box / f"again-{name}")
    assert (box / name).read_bytes().startswith(b"\x1f\x8b") == is_gzip
    box.prefix.mkdir()
    box.run("tar", "-xf", name, "-C", box.prefix)
    box.offline("relocate", "-p", ".", "--no-sync", cwd=box.prefix)
    assert box.inside("tool") == str(box.prefix)
    box.offline("verify", "-p", box.prefix)


def test_the_launcher_follows_a_move_and_an_update(box):
    interpreter = File('#!/bin/sh\necho "$DATA|$NEAR|$OWN|$*"\n', 0o755)
    files = {
        "bin/python3.11": interpreter,
        "bin/python": File(link="python3.11"),
        "etc/conda/env_vars.d/own.json": File(json.dumps({"OWN": f"{PLACEHOLDER}/own"}), patch="text"),
    }
    box.channel.add("python", "3.11.9", files=files)
    keys = {"python": "3.11"}
    bundle = box.build(env={"DATA": "{prefix}/old", "NEAR": "/opt/env-data"}, **keys)
    box.envpack("export", bundle, "--format", "tar", "--prefix", "/opt/env", "-o", "env.tar")
    root = box.prefix
    root.mkdir()
    box.run("tar", "-xf", "env.tar", "-C", root)
    for step in ([], ["relocate"]):
        if step:
            box.offline(*step, "-p", root, "--no-sync")
        assert box.run(root / "bin/python", "a b").stdout == f"{root}/old|/opt/env-data|{root}/own|a b\n"
    box.offline("update", box.build(env={"DATA": "new"}, **keys), "-p", root, "--no-sync", "--no-check")
    assert box.run(root / "bin/python").stdout == f"new||{root}/own|\n"
    box.offline("verify", "-p", root)


REPORT = """
import json, os, ssl, sys, zoneinfo, numpy, beside
def main():
    zoneinfo.ZoneInfo("Asia/Shanghai")
    certificates = ssl.get_default_verify_paths().cafile
    print(json.dumps([sys.prefix, certificates, sys.argv[1:], sys.stdin.read(), dict(os.environ)]))
"""


@pytest.mark.heavy
def test_a_tars_python_is_active_wherever_it_is_unpacked(pybox):
    box = pybox
    box.index.add("app", files={"app.py": REPORT}, scripts=["app = app:main"])
    extras = {
        "etc/conda/activate.d/loud.sh": 'echo noise; cat; set -- other; [[ 1 ]] && export HOOK="$CONDA_PREFIX/hook"',
        "lib/python3.11/site-packages/beside.pth": File(f"{PLACEHOLDER}/opt\n", patch="text"),
        "opt/beside.py": "",
    }
    box.channel.add("extras", files=extras)
    bundle = box.build(conda=["numpy", "extras"], pip=["app"], env={"DATA": "{prefix}/a:'$(b)':{prefix}"})
    box.envpack("export", bundle, "--format", "tar", "-o", "env.tar.gz")
    root = box / "it's $far away"
    root.mkdir()
    box.run("tar", "-xzf", "env.tar.gz", "-C", root)
    (box / "environment").symlink_to(root)  # as YARN does
    (box / "shortcut").symlink_to(root / "bin/app")
    before = tree(root, skip=["opt"])  # whose bytecode Python writes
    call = ["-c", "import app; app.main()"]
    for command in (["./environment/bin/python", *call], [root / "bin/python3", *call], ["./shortcut"]):
        done = box.run(*command, "a b", input="in", env={"PATH": "/usr/bin:/bin", "PYTHONHOME": "/none"})
        prefix, certificates, arguments, read, variables = json.loads(done.stdout)
        assert (prefix, certificates, arguments, read) == (str(root), f"{root}/ssl/cacert.pem", ["a b"], "in")
        assert variables["DATA"] == f"{root}/a:'$(b)':{root}" and variables["HOOK"] == f"{root}/hook"
        assert variables["LD_LIBRARY_PATH"] == f"{root}/lib/envpack"
    assert tree(root, skip=["opt"]) == before
    box.offline("relocate", "-p", root, "--no-sync")
    box.offline("verify", "-p", root)
    assert box.python("import sysconfig; print(sysconfig.get_config_var('prefix'))", prefix=root) == str(root)
