"""What holds on both linux-aarch64 and win-64, with their installers under QEMU and Wine."""

import json
import os
import random
import re
import shutil
from collections import Counter

import pytest
from support.packages import PLACEHOLDER, File, project_files, write
from support.sandbox import BUILD, ENVPACK, OFFLINE, contents, make_key, tree
from support.targets import TARGETS, WindowsBox

pytestmark = [pytest.mark.emulated, pytest.mark.native("the other platforms' installers have no sanitizer")]
LARGE = bool(os.environ.get("ENVPACK_TEST_LARGE"))


def release(box, version, *flags):
    files = {
        "etc/tool.conf": File(f"{version} {PLACEHOLDER}/share\n", patch="text"),
        f"share/only-in-{version}": version,
        "share/shape" if version == "1.0" else "share/shape/now-a-folder": "shape",
        "share/数据.bin": random.Random(version).randbytes(70_000),
    }
    box.channel.add("tool", version, files)
    return box.build(*flags, conda=[f"tool={version}"], output=f"{version}.tar.zst")


def configured(box, prefix=None):
    """The version, if the file names the prefix. Windows' packages take it with forward slashes."""
    prefix = prefix or box.prefix
    version, _, place = (prefix / "etc/tool.conf").read_text().partition(" ")
    assert place == str(box.spell(prefix)).replace("\\", "/") + "/share\n"
    return version


def test_install_update_rollback_and_move(other):
    box = other
    first = release(box, "1.0")
    box.offline("install", first, "--prefix", box.prefix)
    old = contents(box.prefix)
    assert configured(box) == "1.0" and not box.debris()
    assert "tool" in box.offline("inspect", first).stdout

    box.offline("update", release(box, "2.0", "--base", first), "--prefix", box.prefix)
    assert configured(box) == "2.0" and not (box.prefix / "share/only-in-1.0").exists()
    box.offline("verify", "--prefix", box.prefix)
    box.offline("update", "--rollback", "--prefix", box.prefix)
    assert contents(box.prefix) == old

    moved = box.prefix.rename(box / "新 环境")
    assert "relocate" in box.offline("check", "--prefix", moved, code=None).stderr
    own_copy = moved / ".envpack" / box.installer_name
    box.there(own_copy, "relocate", "--prefix", box.spell(moved))
    assert configured(box, moved) == "1.0"
    box.offline("verify", "--prefix", moved)


def test_damage_is_found_in_a_bundle_and_in_a_prefix(other):
    box = other
    bundle = release(box, "1.0")
    data = bundle.read_bytes()
    places = random.Random(1).sample(range(len(data)), 60) if LARGE else []
    for place in [*places, data.index(random.Random("1.0").randbytes(70_000)[:32]) + 100]:
        damaged = write(box / "damaged", data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
        box.offline("verify", damaged, code=3)
    for file in (damaged, write(box / "short", data[:-2000])):
        box.install(file, code=3)
        assert not box.prefix.exists() and not box.debris()

    box.install(bundle)
    write(box.prefix / "share/only-in-1.0", "edited")
    (box.prefix / "share/数据.bin").unlink()
    found = json.loads(box.offline("verify", "--prefix", box.prefix, "--json", code=3).stdout)
    assert (found["changed"], found["missing"]) == (["share/only-in-1.0"], ["share/数据.bin"])
    box.offline("update", bundle, "--prefix", box.prefix, "--force")
    box.offline("verify", "--prefix", box.prefix)


@pytest.mark.parametrize("job", ["install", "update", *(["rollback", "relocate"] if LARGE else [])])
def test_a_kill_midway_leaves_the_old_state_or_the_new_one(other, job):
    box = other
    first, second = release(box, "1.0"), release(box, "2.0")
    site, prefix = box / "site", box / "site/env"
    site.mkdir()
    if job != "install":
        box.install(first, box / "elsewhere" if job == "relocate" else prefix)
        if job == "relocate":
            (box / "elsewhere").rename(prefix)
        if job == "rollback":
            box.offline("update", second, "--prefix", prefix)
        write(prefix / "share/mine.txt", "the user's")
    words = {"rollback": ["update", "--rollback"], "relocate": ["relocate"]}.get(job, [job, second])
    words += ["--prefix", prefix, "-j1", *([] if job == "relocate" else ["--no-check"])]
    command = [*box.starter, box.installer, *map(box.spell, words)]
    shutil.copytree(site, box / "start", symlinks=True)
    old = contents(prefix)
    traced = "trace=" + ",".join(box.changing_calls)
    box.run(*box.confined, "strace", "-o", "calls", "-e", traced, *command)
    new = contents(prefix)
    moments, seen = [], Counter()
    for name, arguments in re.findall(r"^(\w+)\((.*)", (box / "calls").read_text(), re.MULTILINE):
        seen[name] += 1
        if box.is_change(arguments):
            moments.append((name, seen[name]))
    assert old != new and len(moments) > 8

    unfinished = 0
    for name, number in moments if LARGE else moments[len(moments) // 2 :: len(moments) // 8]:
        shutil.rmtree(site)
        shutil.copytree(box / "start", site, symlinks=True)
        killer = ["strace", "-o", os.devnull, "-e", f"inject={name}:signal=KILL:when={number}"]
        done = box.run(*box.confined, *killer, *command, code=None)
        now = contents(prefix)
        where = f"{name} {number} gave {done.returncode}: {done.stderr}"
        if (prefix / ".envpack/journal").exists():
            unfinished += 1
            assert "did not finish" in box.offline("run", "--prefix", prefix, "--", "x", code=1).stderr, where
        else:
            assert now in (old, new), where
        retry = box.there(*command[len(box.starter) :], code=None)
        assert retry.returncode == 0 or (job == "rollback" and now == new), where + retry.stderr
        assert contents(prefix) == new and os.listdir(site) == ["env"], where
    assert unfinished or job == "install"


def test_signed_split_and_self_extracting_bundles(other):
    box = other
    for name in ("ours", "theirs"):
        make_key(box, name)
    first_part = f"{release(box, '1.0', '--split', '1M')}.001"
    box.install(first_part, None, "--trust", "ours.pub", code=3)
    assert "not signed" in box.installed.stderr
    box.envpack("sign", first_part, "--key", "ours.pem")
    box.install(first_part, None, "--trust", "theirs.pub", code=3)
    assert "not with a trusted key" in box.installed.stderr
    box.install(first_part, None, "--trust", "ours.pub")
    assert configured(box) == "1.0"
    os.remove(first_part.replace(".001", ".002"))
    assert ".002" in box.offline("verify", first_part, code=3).stderr

    made = box.json("build", "demo.yaml", "--self-extracting")
    program = next(box.folder.glob("bundles/demo.*"))
    assert program.suffix == (".exe" if box.starter else ".run") and not made["warnings"]
    box.there(program, "--prefix", box.spell(box / "second"))
    assert configured(box, box / "second") == "1.0"


def test_each_installer_refuses_the_bundles_of_the_others(arm, windows_beside_arm):
    boxes = {"linux-aarch64": arm, "win-64": windows_beside_arm}
    write(arm / "note.txt", "text")
    for subdir in ("linux-64", *boxes):
        arm.build(files=["note.txt"], target={"platform": subdir}, output=f"{subdir}.tar.zst")
    for subdir in ("linux-64", *boxes):
        words = ["install", arm / f"{subdir}.tar.zst", "--prefix", "env"]
        refusals = [box.offline(*words, code=4) for name, box in boxes.items() if name != subdir]
        if subdir != "linux-64":
            refusals.append(arm.run(OFFLINE, *words, code=4))
        assert all(subdir in done.stderr for done in refusals)
    assert not any(box.prefix.exists() for box in boxes.values())


@pytest.fixture
def windows_beside_arm(arm, wine):
    (arm / "windows").mkdir()
    return WindowsBox(arm / "windows")


def test_a_build_follows_what_probe_says(other):
    box = other
    host = write(box / "server.json", box.offline("probe").stdout)
    box.channel.add("tool")
    piped = ["--target-host", "/dev/stdin"]
    assert box.pins(*piped, manifest=box.manifest(conda=["tool"], target={}), input=host.read_text())
    bundle = box.build(conda=["tool"], target={"host": host})
    assert box.json("inspect", bundle)["target"]["platform"] == box.subdir
    listed = box.run("tar", "-tf", bundle).stdout.split()
    assert box.installer_name in listed
    box.install(bundle)


def test_the_self_check_drives_a_fake_gpu(other):
    box = other
    names = ["lib/libcublas.so.11", "lib/libcudnn.so.8"]
    if box.starter:
        names = ["Library/bin/cublas64_11.dll", "Library/bin/cudnn64_8.dll"]
    box.channel.add("toolkit", files={name: box.double("libraries") + name.encode() for name in names})
    box.install(box.build(conda=["toolkit"]))
    write(box / "driver" / ("nvcuda.dll" if box.starter else "libcuda.so.1"), box.double("driver"))
    gpu = {"WINEPATH": box.spell(box / "driver")} if box.starter else {"LD_LIBRARY_PATH": box / "driver"}

    def checks(code=0, **env):
        done = box.offline("check", "--prefix", box.prefix, "--require-gpu", "--json", code=code, env=env)
        return {one["name"]: one for one in json.loads(done.stdout)["checks"]}

    assert checks(code=5)["gpu.driver"]["status"] == "fail"
    found = checks(**gpu, FAKE_GPUS="75,90")
    assert {found[f"gpu.{name}"]["status"] for name in ("kernel.0", "kernel.1", "cublas", "cudnn")} == {
        "pass"
    }
    assert any(file.endswith(names[1]) for file in found["gpu.cudnn"]["libraries"])
    wrong = checks(code=5, **gpu, FAKE_FAULT="cudnnConvolutionForward=wrong")["gpu.cudnn"]
    assert wrong["status"] == "fail" and "wrong result" in wrong["detail"]
    crashed = checks(code=5, **gpu, FAKE_FAULT="cuInit=crash")["gpu.driver"]
    assert ("dmesg" in crashed["hint"]) != bool(box.starter)
    assert json.loads(box.offline("probe", env=gpu).stdout)["gpus"] == ["7.5"]


@pytest.mark.heavy
@pytest.mark.parametrize("other", [pytest.param("arm", marks=pytest.mark.slow), "windows"], indirect=True)
def test_a_real_python_with_a_source_package_is_rehearsed_and_survives_a_move(other):
    box = other
    box.with_real_python()
    box.rehearses = True
    box.index.add("helper")
    source = project_files("pure", requires=["helper"])
    box.index.add_sdist("pure", files=source | {"backend.py": "import helper" + source["backend.py"]})
    tool = {"tool.py": "import sys, pure\ndef main(): print(ascii(sys.argv[1:]), pure.__version__)"}
    box.index.add("tool", files=tool, scripts=["tool = tool:main"])
    check = {"imports": ["ssl", "pure"], "commands": ["tool"]}
    bundle = box.build("--strict", pip=["pure", "helper", "tool"], check=check, exclude=["/share/terminfo"])
    assert "Rehearsed: 5 steps passed" in box.built.stderr

    box.prefix = box.install(bundle, box / "first", "--no-check").rename(box / "新 环境")
    box.offline("relocate", "--prefix", box.prefix)
    words = ["a b", '"', "%PATH%", "&", "数据", "back\\"]
    before = tree(box.prefix)
    assert box.inside("tool", *words) == f"{ascii(words)} 1.0"
    assert tree(box.prefix) == before  # the bytecode from the build machine is taken as it is


NATIVE_BACKEND = """
def build_wheel(folder, config_settings=None, metadata_directory=None):
    import zipfile
    name = "speedy-2.0-cp311-cp311-linux_x86_64.whl"
    with zipfile.ZipFile(folder + "/" + name, "w") as wheel:
        wheel.writestr("speedy-2.0.dist-info/METADATA", open("PKG-INFO").read())
        wheel.writestr("speedy-2.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nTag: cp311-cp311-linux_x86_64\\n")
        wheel.writestr("speedy-2.0.dist-info/RECORD", "")
    return name
"""


@pytest.mark.heavy
def test_a_source_package_with_native_code_is_refused_at_lock(other):
    box = other
    box.with_real_python()
    tag = "cp311-cp311-" + ("win_amd64" if box.starter else "manylinux2014_aarch64")
    for version in ("1.0", "1.5"):
        box.index.add("speedy", version, tag=tag)
    box.index.add_sdist("speedy", "2.0", project_files("speedy", "2.0") | {"backend.py": NATIVE_BACKEND})
    box.solve(pip=["speedy==2.0"], code=4)
    assert "it has native code" in box.solved.stderr and "speedy==1.5 has a wheel" in box.solved.stderr
    assert "it has native code" in box.envpack("lock", "demo.yaml", code=4).stderr
    assert box.solve(pip=["speedy==1.5"])["speedy"] == "1.5"


def test_one_lock_serves_several_platforms(box):
    subdirs = {"linux-64": "1.0", "linux-aarch64": "2.0", "win-64": "3.0"}
    for box.channel.subdir, version in subdirs.items():
        box.channel.add("tool", version)
    box.manifest(conda=["tool"])
    for subdir, version in subdirs.items():
        assert box.pins("--platform", subdir) == {"tool": version}
    locked = (box / "demo.lock").read_text()
    for box.channel.subdir, version in subdirs.items():
        box.channel.add("tool", "9.0")
        assert box.pins("--platform", box.channel.subdir) == {"tool": version}
    assert (box / "demo.lock").read_text() == locked

    write(box / "demo.lock", locked.replace("sha256: ", "sha256: damaged", 1))
    assert (
        "no pins for linux-64" in box.envpack("lock", "demo.yaml", "--platform", "win-64", "--upgrade").stderr
    )
    assert box.pins("--platform", "linux-aarch64") == {"tool": "2.0"}


@pytest.mark.parametrize("subdir", ["linux-aarch64", "win-64"])
def test_without_the_installer_a_build_says_what_to_run(box, subdir):
    box.program = box / "bin/envpack"
    box.program.parent.mkdir()
    shutil.copy(ENVPACK, box.program)
    write(box / "note.txt", "text")
    assert f"scripts/targets {box / 'bin'}" in box.refusal(1, "--platform", subdir, files=["note.txt"])


def test_the_bundles_of_one_manifest_do_not_replace_one_another(arm):
    manifest = arm.manifest(files=[write(arm / "note.txt", "text")], target={})
    for subdir in ("linux-64", "linux-aarch64", "win-64"):
        arm.envpack("build", manifest, "--platform", subdir)
    names = {file.name.removesuffix(".tar.zst") for file in arm.folder.glob("bundles/*")}
    assert names == {"demo", "demo-linux-aarch64", "demo-win-64"}


def test_an_installed_envpack_finds_the_installers(arm):
    arm.run("cmake", "--install", BUILD, "--prefix", arm / "usr")
    arm.program = arm / "usr/bin/envpack"
    write(arm / "note.txt", "text")
    for subdir, name in {"linux-aarch64": "envpack-offline", "win-64": "envpack-offline.exe"}.items():
        arm.run("tar", "-xf", arm.build(files=["note.txt"], target={"platform": subdir}), name)
        assert (arm / name).read_bytes() == (TARGETS / subdir / name).read_bytes()
