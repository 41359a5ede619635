"""`relocate` and `pack`, on envpack's own environments and on those of other tools."""

import json
import shutil
import subprocess

import pytest
from support import real
from support.packages import PLACEHOLDER, File, library, make_wheel, write
from support.sandbox import tree

WORKS = "import app, numpy, ssl, sys; print(sys.prefix, numpy.ones(3).sum())"


def mentions(box, prefix, old):
    return box.run("grep", "-rlF", old, prefix, code=None).stdout.split("\n")[:-1]


def add_app(box, prefix, *more):
    make_wheel(
        box / "wheels",
        "app",
        files={"app.py": "import sys\ndef main(): print(sys.prefix)"},
        scripts=["app = app:main"],
    )
    box.run(prefix / "bin/pip", "install", "--no-index", "-f", box / "wheels", *more, "app")


@pytest.mark.heavy
def test_moving_twice_gives_a_fresh_install_each_time(pybox):
    pybox.channel.add("tool", files={"bin/tool": File(f"#!{PLACEHOLDER}/bin/python\n", 0o755, patch="text")})
    bundle = pybox.build(conda=["tool"])
    place = pybox.install(bundle, pybox / "a")
    for name in ("a much longer place" * 8, "b"):
        fresh = tree(pybox.install(bundle, pybox / name))
        shutil.rmtree(pybox / name)
        place = place.rename(pybox / name)
        assert (
            "envpack-offline relocate --prefix"
            in pybox.offline("run", "-p", place, "--", "true", code=1).stderr
        )
        before = tree(place)
        assert (
            "bin/tool" in pybox.json("relocate", "-p", place, "--dry-run")["repaired"]
            and tree(place) == before
        )
        pybox.offline("relocate", "-p", place, "--no-sync")
        assert tree(place) == fresh


@pytest.mark.parametrize(
    ("shell", "script"), [("bash", "activate"), ("zsh", "activate"), ("fish", "activate.fish")]
)
def test_activate_notices_a_copy_even_while_the_original_stands(box, shell, script):
    box.channel.add("tool")
    shutil.copytree(box.deploy(conda=["tool"]), box / "copy", symlinks=True)
    assert "relocate" in box.run(shell, "-c", f"source copy/bin/{script}", code=1).stderr


def test_what_was_added_since_moves_too_while_python_runs(pybox):
    old = pybox.deploy()
    add_app(pybox, old)
    write(old / "lib/python3.11/site-packages/mine.pth", f"{old}/mine\n{old}2/not-ours\n")
    (old / "bin/absolute").symlink_to(old / "bin/app")
    with open(old / "bin/activate", "a") as script:
        script.write("export MINE=kept\n")
    new = old.rename(pybox / "new place")

    with subprocess.Popen(
        [new / "bin/python", "-c", "input(); import decimal"], stdin=subprocess.PIPE
    ) as running:
        pybox.offline("relocate", "-p", new, "--no-sync")
        running.communicate(b"\n")

    assert running.returncode == 0
    assert (
        pybox.run("bash", "-c", '. "new place/bin/activate"; absolute; echo $MINE').stdout == f"{new}\nkept\n"
    )
    assert (new / "lib/python3.11/site-packages/mine.pth").read_text() == f"{new}/mine\n{old}2/not-ours\n"
    assert mentions(pybox, new, f"{old}/") == []


def test_what_cannot_be_repaired_is_named_before_anything_changes(box):
    old = box / "old"
    write(old / "conda-meta/history", "")
    write(old / "lib/pkgconfig/a.pc", f"prefix={old}\n")
    write(old / "lib/tight.bin", f"\1{old}/lib" + "\0" * 41 + "\1")
    declared = {"_path": "lib/tight.bin", "prefix_placeholder": PLACEHOLDER, "file_mode": "binary"}
    write(old / "conda-meta/tight-1-0.json", json.dumps({"paths_data": {"paths": [declared]}}))
    write(old / "share/data.bin", f"\0\x20{old}/x\1")
    library(
        old / "lib/deep",
        "libown.so",
        f'const char folder[] = "{old}/lib", next[] = "x";',
        f"-Wl,-rpath,{old}/lib",
    )
    new = old.rename(box / ("n" * 50))
    before = tree(new)
    done = box.offline("relocate", "-p", new, code=4)
    assert "lib/tight.bin" in done.stderr and "share/data.bin" in done.stderr and tree(new) == before

    new = new.rename(box / "fits")
    assert box.json("relocate", "-p", new)["left"] == ["lib/deep/libown.so", "share/data.bin"]
    assert (new / "lib/tight.bin").read_text() == f"\1{new}/lib" + "\0" * 40 + "\1" and not (
        new / ".envpack"
    ).exists()
    assert "[$ORIGIN/..]" in box.run("readelf", "-d", new / "lib/deep/libown.so").stdout


def make_environment(box, maker, prefix):
    """With numpy, and a script that pip installed."""
    channel, packages = (
        ["--override-channels", "-c", (box.real / "conda").as_uri()],
        ["python=3.11", "pip", "numpy"],
    )
    numpy = []
    if maker == "conda":
        conda = real.conda_environment("conda", "conda", "python=3.11") / "bin/conda"
        box.run(
            conda,
            "create",
            "-qy",
            "-p",
            prefix,
            *channel,
            *packages,
            env={"CONDA_PKGS_DIRS": box / "tool/pkgs"},
        )
    elif maker == "micromamba":
        box.run("micromamba", "create", "-qy", "-r", box / "tool", "-p", prefix, *channel, *packages)
    else:
        base = (
            box.install(box.build(), box / "tool") / "bin/python"
            if maker == "venv of a movable Python"
            else "/usr/bin/python3"
        )
        box.run(base, "-m", "venv", prefix)
        numpy = ["-f", real.downloads(python="3.11", pip={"packages": ["numpy"]}) / "wheels", "numpy"]
    add_app(box, prefix, *numpy)


def check_works(box, prefix, old, reported):
    assert box.run("env", "-i", prefix / "bin/python", "-c", WORKS).stdout == f"{prefix} 3.0\n"
    assert box.run("env", "-i", prefix / "bin/app").stdout == f"{prefix}\n"
    assert str(prefix) in box.run("env", "-i", prefix / "bin/pip", "--version").stdout
    assert [
        path for path in mentions(box, prefix, old) if path.removeprefix(f"{prefix}/") not in reported
    ] == []


@pytest.mark.parametrize(
    "maker",
    [
        "micromamba",
        *[pytest.param(one, marks=pytest.mark.slow) for one in ("venv", "conda", "venv of a movable Python")],
    ],
)
@pytest.mark.heavy
def test_another_tools_environment_is_packed_and_relocated(pybox, maker):
    original = pybox / "original"
    make_environment(pybox, maker, original)
    packed = pybox.envpack("pack", original, "-o", "packed", "--import", "numpy")
    assert ("cannot be carried" in packed.stderr) == (maker == "venv")
    assert maker == "venv" or "after the install" not in packed.stderr  # Debian patches its pip
    before = tree(original)
    pybox.run("cp", "-al", original, "a-copy-with-hard-links")
    moved = pybox.offline("relocate", "-p", "a-copy-with-hard-links", "--no-sync")
    assert tree(original) == before  # and so the package cache, whose links these are
    if maker in ("conda", "micromamba"):
        shutil.rmtree(pybox / "tool")
        pybox.envpack("pack", original, "-o", "again", "--import", "numpy")
        assert (pybox / "again").read_bytes() == (pybox / "packed").read_bytes()
    shutil.rmtree(original)

    check_works(pybox, pybox / "a-copy-with-hard-links", original, moved.stderr)
    shutil.rmtree(pybox / "tool", ignore_errors=True)
    check_works(
        pybox,
        pybox.install(pybox / "packed", pybox / "installed at a longer prefix"),
        original,
        packed.stderr,
    )
    pybox.run(pybox / "installed at a longer prefix/bin/pip", "uninstall", "-y", "app")


def test_a_system_python_is_a_requirement_that_install_checks(box):
    box.run("/usr/bin/python3", "-m", "venv", "--without-pip", "venv")
    bundle = box.json("pack", "venv")["bundle"]
    python = box.json("inspect", bundle)["requirements"]["python"]["path"]
    hidden = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", "/dev/null", python]
    done = box.run(
        *hidden,
        box.install(bundle, box / "works") / ".envpack/envpack-offline",
        "install",
        bundle,
        "-p",
        box.prefix,
        code=4,
    )
    assert python in done.stderr and "hint" in done.stderr and not box.prefix.exists()


@pytest.mark.heavy
def test_what_is_on_the_disk_ships_and_is_reported(pybox):
    record = "site-packages/foo-1.0.dist-info/RECORD"
    pybox.channel.add_python_package(
        "foo", "1.0", files={record: "foo.py,,\nfoo-1.0.dist-info/METADATA,,\nfoo-1.0.dist-info/RECORD,,\n"}
    )
    pybox.channel.add("tool", files={"etc/tool.conf": "as packaged"})
    original = pybox / "original"
    channels = [word for channel in pybox.channels for word in ("-c", channel)]
    pybox.run(
        "micromamba",
        "create",
        "-qy",
        "-r",
        pybox / "mamba",
        "-p",
        original,
        *channels,
        "python=3.11",
        "foo",
        "tool",
    )
    old = pybox.json("pack", original, "-o", "old")
    pybox.run(original / "bin/pip", "install", "--no-index", make_wheel(pybox.folder, "foo", "2.0"))
    write(original / "etc/tool.conf", "by hand")

    done = pybox.envpack("pack", original, "-o", "delta", "--base", "old")

    assert old["warnings"] == [] and (pybox / "delta").stat().st_size < old["size"] / 100
    assert (
        "1 file of tool 1.0 changed after the install: etc/tool.conf" in done.stderr
        and "of foo 1.0 removed or replaced" in done.stderr
    )
    pybox.offline("update", "delta", "-p", pybox.install(pybox / "old"), "--no-sync")
    assert (pybox.prefix / "etc/tool.conf").read_text() == "by hand" and pybox.python(
        "import foo; print(foo.__version__)"
    ) == "2.0"


def test_what_lies_outside_is_named_and_bundled_on_request(box):
    box.run("/usr/bin/python3", "-m", "venv", "--without-pip", "venv")
    site = next(box.folder.glob("venv/lib/*/site-packages"))
    for name in ("by_pth.py", "found/by_finder/__init__.py", "data.txt"):
        write(box / "outside" / name, "")
    write(site / "__editable__.a-1.pth", f"{box / 'outside'}\nimport __editable___b_finder\n")
    finder = f"MAPPING = {{'by_finder': '{box / 'outside/found/by_finder'}'}}\nimport sys; sys.path.append(MAPPING['by_finder'] + '/..')\n"
    write(site / "__editable___b_finder.py", finder)
    (box / "venv/data.txt").symlink_to("../outside/data.txt")

    named = box.envpack("pack", "venv", "-o", "without").stderr
    box.envpack("pack", "venv", "-o", "with", "--include-external")

    assert all(
        part in named
        for part in ("a-1.pth adds", "b_finder.py adds", "the link data.txt", "--include-external")
    )
    assert (box.install(box / "without", box / "plain") / "data.txt").is_symlink()
    shutil.rmtree(box / "outside")
    assert (box.install(box / "with") / "data.txt").is_file()
    box.python("import by_pth, by_finder")
