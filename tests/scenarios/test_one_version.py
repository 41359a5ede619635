"""Whatever pip or conda did to a prefix, an update leaves one whole version of each package, or says otherwise."""

import json
import subprocess

import pytest
from support.hints import follow_hint
from support.packages import make_wheel, write
from support.pip_double import SITE, add_stand_in_python, pip_install, pip_uninstall
from support.sandbox import OFFLINE, make_key, started, tree, wait_until


def update(box, *arguments, **options):
    return box.offline("update", *arguments, "--prefix", box.prefix, "--no-sync", "--no-check", **options)


def modules(version):
    shared = "three" if version == "3.0" else "one"
    return {"foo/__init__.py": f"v = '{shared}'", f"foo/in_{version.replace('.', '_')}/__init__.py": "x = 1"}


def files(prefix):
    return tree(prefix, skip=[".envpack"])


@pytest.fixture
def foo(box):
    """The prefix has foo 1.0 from the bundle `old`. The bundle `new` has 1.1."""
    box.python_packages = add_stand_in_python(box)
    for version, name in (("1.0", "old"), ("1.1", "new")):
        box.index.add("foo", version, modules(version))
        box.build(conda=box.python_packages, pip=[f"foo=={version}"], output=name)
    box.install("old", None, "--no-check")
    return make_wheel(box / "wheels", "foo", "3.0", modules("3.0"))


@pytest.mark.heavy
def test_with_the_real_pip(pybox):
    for version in ("1.0", "1.1"):
        pybox.index.add("foo", version, modules(version))
    pybox.install(pybox.build(pip=["foo==1.0"]), None, "--no-check")
    pybox.inside("pip", "install", "--no-index", make_wheel(pybox.folder, "foo", "3.0", modules("3.0")))

    update(pybox, pybox.build(pip=["foo==1.1"]), "--force")

    listing = "import foo, pkgutil; print(foo.v, *(one.name for one in pkgutil.iter_modules(foo.__path__)))"
    assert pybox.python(listing) == "one in_1_1" and not (pybox.prefix / SITE / "foo/in_3_0").exists()
    assert pybox.json("verify", "-p", pybox.prefix)["added"] == []


def test_a_package_that_changes_comes_out_whole_and_rolls_back_whole(box, foo):
    pip_install(box.prefix, foo)
    before = tree(box.prefix)
    assert "foo/__init__.py" in update(box, "new", code=1).stderr and tree(box.prefix) == before
    update(box, "new", "--force")
    assert box.json("verify", "-p", box.prefix)["added"] == []
    assert "not wholly the bundle's" in update(box, "--rollback").stderr and tree(box.prefix) == before


@pytest.mark.parametrize(("name", "version"), [("foo", "1.0"), ("foo_gpu", "1.0")])
def test_the_same_version_rebuilt_or_under_another_name(box, foo, name, version):
    pip_uninstall(box.prefix, "foo")
    theirs = modules("1.0") | {"foo/core.py": "theirs", "foo/cuda.py": "theirs"}
    pip_install(box.prefix, make_wheel(box / "wheels", name, version, theirs))
    box.index.add("foo", "1.2", modules("1.2") | {"foo/core.py": "1.2"})
    update(box, box.build(conda=box.python_packages, pip=["foo==1.2"]), "--force")
    assert box.json("verify", "-p", box.prefix)["added"] == []


def test_a_package_that_only_shares_a_namespace_stays(box, foo):
    plugin = {"foo/__init__.py": "another stub", "foo/plugin.py": "theirs"}
    pip_install(box.prefix, make_wheel(box / "wheels", "plugin", "1.0", plugin))
    assert "plugin-1.0.dist-info" in update(box, "new", "--force").stderr
    assert (box.prefix / SITE / "foo/plugin.py").exists()


def test_an_uninstalled_package_comes_back_whole(box, foo):
    pip_uninstall(box.prefix, "foo")
    update(box, "new")
    box.offline("verify", "-p", box.prefix)


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_a_delta_that_cannot_make_it_whole_is_refused(box, foo, flags):
    box.build("--base", "old", conda=box.python_packages, pip=["foo==1.1"], output="delta")
    pip_install(box.prefix, foo)
    before = tree(box.prefix)
    assert (
        "full bundle" in update(box, "delta", "--force", *flags, code=1).stderr and tree(box.prefix) == before
    )


def test_a_replaced_package_that_does_not_change_stays_whole_and_is_named(box, foo):
    pip_install(box.prefix, foo)
    theirs = tree(box.prefix / SITE)
    bundle = box.build(conda=box.python_packages, pip=["foo==1.0"], env={"NEW": "yes"})
    done = update(box, bundle)
    assert "in foo 1.0" in done.stderr and tree(box.prefix / SITE) == theirs
    follow_hint(box, done, bundle, code=5)  # the stand-in is no Python
    assert box.json("verify", "-p", box.prefix)["added"] == []


def test_the_users_version_stays_whole_when_the_bundle_drops_the_package(box, foo):
    pip_install(box.prefix, foo)
    theirs = tree(box.prefix / SITE)
    update(box, box.build(conda=box.python_packages), "--force")
    assert tree(box.prefix / SITE) == theirs


def test_the_users_packages_that_a_new_python_will_not_see_are_named(box, foo):
    pip_install(box.prefix, make_wheel(box / "wheels", "own"))
    box.channel.add("python", "3.12.0", {"lib/python3.12/README": "a stand-in"})
    assert "own-1.0.dist-info" in update(box, box.build(python="3.12", pip=["foo==1.0"])).stderr


def test_a_rollback_that_would_mix_versions_is_refused(box, foo):
    fresh = files(box.prefix)
    update(box, "new")
    pip_install(box.prefix, foo)
    follow_hint(box, update(box, "--rollback", "--force", code=1), "old", code=5)
    assert files(box.prefix) == fresh


def test_a_package_that_conda_has_replaced(box):
    for version in "12":
        box.channel.add("my-tool", version, {"lib/same": "same", "lib/own": version})
    box.deploy(conda=["my-tool=1"])
    (box.prefix / "conda-meta/my-tool-1-0.json").unlink()
    theirs = ["lib/same", "lib/own", "lib/nine/extra"]
    for path in theirs:
        write(box.prefix / path, "of version 9")
    write(box.prefix / "conda-meta/my-tool-9-h1_0.json", json.dumps({"files": [*theirs, "../outside"]}))
    write(box / "outside", "no package's")

    update(box, box.build(conda=["my-tool=2"]), "--force")

    assert box.json("verify", "-p", box.prefix)["added"] == [] and (box / "outside").exists()
    assert not (box.prefix / "lib/nine").exists()


READERS = {
    "run": ["run", "-p", "env", "--", "cat", "env/share/app"],
    "verify": ["verify", "-p", "env"],
    "check": ["check", "-p", "env"],
    "modulefile": ["modulefile", "-p", "env"],
    "pack": ["pack", "env", "-o", "packed", "--no-rehearse"],
    "dry run": ["update", "new", "-p", "env", "--dry-run"],
}


def slow_update(box, *flags):
    """It waits in a script for the file `go`."""
    script = f'touch "{box / "running"}"; while [ ! -e "{box / "go"}" ]; do sleep 0.02; done'
    box.channel.add("app", "1")
    box.channel.add("app", "2", {"share/app": "2", "bin/.app-post-link.sh": script})
    box.install(box.build(conda=["app=1"], output="old"), None, *flags)
    return box.build(conda=["app=2"], output="new")


def test_whatever_reads_a_prefix_waits_for_an_update(box):
    bundle = slow_update(box)
    options = {"cwd": box.folder, "env": box.env, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with started(OFFLINE, "update", bundle, "-p", box.prefix, "--no-sync", **options):
        wait_until((box / "running").exists)
        readers = {
            name: subprocess.Popen([box.program, *words], **options) for name, words in READERS.items()
        }
        try:
            first_lines = {name: reader.stderr.readline() for name, reader in readers.items()}
        finally:
            write(box / "go", "")
            outputs = {name: reader.communicate()[0] for name, reader in readers.items()}
    assert all(b"Waiting for another envpack" in line for line in first_lines.values()), first_lines
    assert [reader.returncode for reader in readers.values()] == [0] * len(READERS)
    assert outputs["run"] == b"2" and b"already up to date" in outputs["dry run"]
    assert (box.install("packed", box / "copy", "--no-scripts") / "share/app").read_text() == "2"


def test_a_script_that_uses_its_own_prefix_does_not_wait_for_itself(box):
    box.channel.add("app", files={"bin/.app-post-link.sh": f'"{OFFLINE}" run -p "$PREFIX" -- true'})
    box.install(box.build(conda=["app"]), code=1)
    assert "its own post-link script" in box.installed.stderr


@pytest.mark.native("sanitizers do not run under strace")
def test_the_remembered_keys_are_read_under_the_lock(box):
    """The unsigned update is held up just before it takes the lock, while another one gives the prefix a key."""
    signed = slow_update(box)
    write(box / "go", "")
    make_key(box, "key")
    box.envpack("sign", signed, "--key", "key.pem")
    calls = write(box / "calls", "")
    pause = ["strace", "-o", calls, "-e", "trace=flock", "-e", "inject=flock:delay_enter=2s:when=1"]
    with started(
        *pause, OFFLINE, "update", box / "old", "-p", box.prefix, stderr=subprocess.PIPE
    ) as unsigned:
        wait_until(lambda: "flock" in calls.read_text())
        update(box, signed, "--trust", "key.pub")
        errors = unsigned.communicate()[1]
    # On a very slow machine it may have come first after all, and found nothing to do.
    assert (unsigned.returncode == 3 and b"not signed" in errors) or unsigned.returncode == 0
    assert (box.prefix / "share/app").read_text() == "2"
