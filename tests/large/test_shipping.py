"""The release recipe, and an install from a fresh clone. Each compiles everything."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support import real, release
from support.sandbox import BUILD, ROOT, run


@pytest.fixture(scope="module")
def folder():
    run(ROOT / "scripts/release", env=os.environ | {"ENVPACK_BUILD_DIR": str(BUILD)})
    return Path(os.environ.get("ENVPACK_RELEASE_DIR", ROOT / "build-release"))


def quickstart_with(box, requirement, *platforms):
    """In a new virtualenv, with neither the checkout nor this machine's solvers."""
    run("/usr/bin/python3", "-m", "venv", box / "venv")
    run(box / "venv/bin/pip", "install", requirement)
    shutil.copy(ROOT / "manifests/quickstart.yaml", box.folder)
    start = [*release.without(ROOT), "--tmpfs", BUILD, "--chdir", box.folder, "env"]
    start += [f"PATH={box / 'venv/bin'}:/usr/bin", f"ENVPACK_CACHE_DIR={box.cache}"]
    run(*start, "envpack", "build", "quickstart.yaml", "--strict")
    done = run(
        *start, "envpack-offline", "install", "bundles/quickstart.tar.zst", "--prefix", "env", "--json"
    )
    assert {one["name"]: one["status"] for one in json.loads(done.stdout)["checks"]}["import.tqdm"] == "pass"
    for platform in platforms:
        run(*start, "envpack", "build", "quickstart.yaml", "--platform", platform, "--no-rehearse")


def test_the_wheel_builds_the_quickstart_for_every_platform(box, folder):
    quickstart_with(box, next(folder.glob("*-py3-none-manylinux*.whl")), "linux-aarch64", "win-64")


def test_pip_installs_from_git(box):
    quickstart_with(box, f"git+{ROOT.as_uri()}")


def test_the_release_builds_and_installs_on_glibc_2_17(pybox, folder):
    (pybox / "opt").mkdir()
    pybox.run("tar", "-xf", next(folder.glob("*.tar.gz")), "-C", "opt", "--strip-components=1")
    shutil.copytree(pybox.real, pybox / "real")
    pybox.real = Path("/media/real")
    there = [*real.in_root(real.old_root(), pybox / "opt", pybox.folder), "--bind", pybox.folder, "/media"]
    # Linux lets an inner sandbox mount its /proc only if this one has a /proc with no part covered.
    there += ["--bind", "/proc", "/tmp/whole-proc"]
    release.prove(pybox, "/opt", there, "/media", ["--strict"])  # so its own bubblewrap must work


def test_cmake_install_from_a_fresh_clone(pybox):
    pybox.run("git", "clone", "--quiet", ROOT, "clone")
    pybox.run("cmake", "-S", "clone", "-B", "clone/build")
    pybox.run("cmake", "--build", "clone/build", "--parallel", os.cpu_count())
    pybox.run("cmake", "--install", "clone/build", "--prefix", "installed")
    shutil.rmtree(pybox / "clone")
    (pybox / "installed").rename(pybox / "moved")
    pybox.real = shutil.copytree(pybox.real, pybox / "real")
    release.prove(pybox, pybox / "moved", release.without(ROOT))
