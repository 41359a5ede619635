"""Deltas, updates and rollbacks give exactly what a fresh install gives."""

import os
import random
import shutil

import pytest
from support import real
from support.packages import PLACEHOLDER, File, make_wheel, write
from support.sandbox import tree

PATHS = ["lib/a", "lib/b", "lib/b/below", "lib/c/d", "lib/c", "share/e", "share/f/g/h", "share/f", "bin/tool"]


def update(box, *arguments, **options):
    return box.offline("update", *arguments, "--prefix", box.prefix, "--no-sync", **options)


def installed(prefix):
    return {path: what for path, what in tree(prefix).items() if not path.startswith(".envpack/previous-")}


def without_kept(files):
    return {path: what for path, what in files.items() if not path.startswith(".envpack/kept")}


def check_round_trip(box, old, new, delta):
    shutil.rmtree(box.prefix, ignore_errors=True)
    fresh = installed(box.install(new))
    shutil.rmtree(box.prefix)
    before = installed(box.install(old))
    for bundle in (delta, new):
        update(box, bundle)
        assert installed(box.prefix) == fresh
        box.offline("verify", "--prefix", box.prefix)
        update(box, "--rollback")
        assert tree(box.prefix) == before


def random_files(chance):
    files = {}
    for path in chance.sample(PATHS, chance.randint(1, 4)):
        if not any(other.startswith(path + "/") or path.startswith(other + "/") for other in files):
            text = chance.choice(["one", "two", ""]) + chance.choice(["", PLACEHOLDER + "\0"])
            patch = chance.choice(["", "text", "binary"]) if PLACEHOLDER in text else ""
            link = File(link=chance.choice(["a", "../share"]))
            files[path] = (
                link if chance.random() < 0.15 else File(text, chance.choice([0o644, 0o755]), patch=patch)
            )
    return files


@pytest.mark.parametrize("seed", range(12))
def test_base_plus_delta_is_a_fresh_install_and_rollback_the_old_one(box, seed):
    """Few paths and contents, so that packages collide, files move and files become folders."""
    chance = random.Random(seed)
    for name in "pqrs":
        for version in "12":
            box.channel.add(name, version, random_files(chance))
    old_set, new_set = (
        [f"{name}={chance.choice('12')}" for name in chance.sample("pqrs", 3)] for _ in range(2)
    )
    old = box.build(conda=old_set, output="old")
    new = box.build(conda=new_set, env={"NEW": "yes"}, output="new")
    check_round_trip(
        box, old, new, box.build("--base", old, conda=new_set, env={"NEW": "yes"}, output="delta")
    )


def test_a_folder_with_folders_becomes_a_link(box):
    box.channel.add("app", "1", {"lib/terminfo/x/xterm": "1"})
    box.channel.add(
        "app", "2", {"share/terminfo/x/xterm": "1", "lib/terminfo": File(link="../share/terminfo")}
    )
    old, new = (box.build(conda=[f"app={version}"], output=version) for version in "12")
    check_round_trip(box, old, new, box.build("--base", old, conda=["app=2"], output="delta"))


def test_an_update_through_a_link_keeps_the_real_prefix(box):
    box.channel.add("app", files={"etc/path": File(PLACEHOLDER, patch="text")})
    (box / "current").symlink_to(box.deploy(conda=["app"]))
    assert box.json("update", box.build(conda=["app"], env={"A": "b"}), "-p", "current")["prefix"] == str(
        box.prefix
    )
    box.offline("verify", "--prefix", box.prefix)


def test_a_file_that_a_script_adds_to_stays_the_users(box):
    for version in "123":
        script = "" if version == "1" else f'echo {version} >> "$PREFIX/mine"'
        box.channel.add("app", version, {"bin/.app-post-link.sh": script})
    write(box.deploy(conda=["app=1"]) / "mine", "mine\n")
    for version in "23":
        update(box, box.build(conda=[f"app={version}"]))
    assert (box.prefix / "mine").read_text() == "mine\n2\n3\n"


@pytest.mark.heavy
def test_force_takes_back_a_package_that_pip_has_upgraded(pybox):
    pybox.index.add("app", "1.0")
    bundle = pybox.build(pip=["app"])
    fresh = installed(pybox.install(bundle))
    pybox.inside("pip", "install", "--no-index", make_wheel(pybox.folder, "app", "2.0"))
    update(pybox, bundle, "--force")
    assert without_kept(installed(pybox.prefix)) == fresh
    update(pybox, "--rollback")
    assert "app==2.0" in pybox.inside("pip", "list", "--format=freeze")


@pytest.mark.slow
def test_a_new_minor_version_of_python(pybox):
    pybox.channels.append(str(real.downloads(python="3.12") / "conda"))
    pybox.index.add(
        "app",
        files={"app.py": "import sys\ndef main(): print(sys.version_info[1])"},
        scripts=["app = app:main"],
    )
    old = pybox.build(pip=["app"], output="old")
    new = pybox.build(pip=["app"], python="3.12", output="new")
    delta = pybox.build("--base", old, pip=["app"], python="3.12", output="delta")
    assert "~ python 3.11" in pybox.built.stdout
    check_round_trip(pybox, old, new, delta)
    pybox.inside("python", "-O", "-c", "import app")  # bytecode of the user's own
    update(pybox, delta)
    assert pybox.inside("app") == "12" and not (pybox.prefix / "lib/python3.11").exists()


@pytest.fixture
def versions(box):
    big = os.urandom(2_000_000)
    box.channel.add(
        "app",
        "1",
        {"lib/big": big, "etc/app.conf": "one", "etc/same": "same", "bin/app": File("exit 0", 0o755)},
    )
    box.channel.add(
        "app", "2", {"lib/renamed": big, "etc/app.conf": "two", "etc/same": "same", "etc/new": "new"}
    )
    box.channel.add("extra")
    old = box.build(conda=["app=1"], output="old")
    box.install(old)
    return old, box.build("--base", old, conda=["app=2", "extra"], output="delta")


def test_a_delta_carries_only_what_changed_and_says_what(box, versions):
    assert "~ app 1 -> 2\n  + extra 1.0" in box.built.stdout and versions[1].stat().st_size < 10_000
    assert box.json("inspect", "delta")["delta"]["changes"] == ["~ app 1 -> 2", "+ extra 1.0"]
    box.offline("verify", "delta")
    box.run("tar", "-tf", "delta")
    assert "envpack-offline update delta" in box.offline("install", "delta", "-p", "other", code=2).stderr
    before = tree(box.prefix)
    update(box, "delta", "--dry-run")
    assert tree(box.prefix) == before
    box.run("sh", "-c", "cat delta | env/.envpack/envpack-offline update - --prefix env")
    assert "already up to date" in update(box, "delta").stdout


@pytest.mark.parametrize("base", ["env", "env/.envpack/index.tar.zst", "envpack.json"])
def test_the_base_may_be_only_its_index(box, versions, base):
    box.run("tar", "-xf", "old", "envpack.json")
    update(box, box.build("--base", base, conda=["app=1", "extra"], output="small"))
    update(box, box.build("--base", "small", conda=["app=2", "extra"], output="next"))
    assert (box / "small").stat().st_size < 10_000 and (box.prefix / "etc/new").exists()
    box.offline("verify", "--prefix", box.prefix)


def test_the_users_files_are_kept_and_changed_ones_are_named_first(box, versions):
    for path in ("etc/mine", "etc/same", "etc/app.conf", "etc/new", "bin/activate"):
        write(box.prefix / path, "# the user's")
    before = tree(box.prefix)
    refusal = update(box, "delta", code=1).stderr
    assert (
        "2 files changed or added here:\n  etc/app.conf\n  etc/new\n" in refusal
        and tree(box.prefix) == before
    )

    assert "etc/app.conf" in update(box, "delta", "--force").stderr

    texts = {
        path: (box.prefix / path).read_text()
        for path in ("etc/mine", "etc/same", "etc/app.conf", "bin/activate")
    }
    assert texts == dict.fromkeys(texts, "# the user's") | {"etc/app.conf": "two"}
    write(box.prefix / "etc/app.conf", "edited since")
    assert "etc/app.conf" in update(box, "--rollback", code=1).stderr
    update(box, "--rollback", "--force")
    assert without_kept(tree(box.prefix)) == before
    assert [file.read_text() for file in box.prefix.glob(".envpack/kept/*/*/*")] == ["edited since"]
    assert "no earlier state" in update(box, "--rollback", code=1).stderr


def test_nothing_is_written_through_a_link_that_the_user_made(box, versions):
    shutil.move(box.prefix / "etc", box / "settings")
    (box.prefix / "etc").symlink_to(box / "settings")
    before = tree(box / "settings")
    update(box, "delta", code=1)
    update(box, "delta", "--force")
    assert tree(box / "settings") == before


def test_a_delta_needs_its_own_base_whole(box, versions):
    write(box.prefix / "lib/big", "damaged")
    refusal = update(box, "delta", "--force", code=1).stderr
    assert "counts on 1 file" in refusal and "lib/big" in refusal
    other = box.deploy(conda=["extra"])
    ids = [box.json("inspect", name)["id"][:12] for name in ("old", "demo.tar.zst")]
    before = tree(other)
    message = update(box, "delta", code=1).stderr
    assert all(one in message for one in ids) and tree(other) == before


def test_a_failed_self_check_says_how_to_roll_back(box, versions):
    broken = box.build(conda=["app=2"], check={"commands": ["app"]})
    assert f"update --rollback --prefix {box.prefix}" in update(box, broken, code=5).stdout
    for bundle in (broken, *versions):
        bundle.unlink()
    update(box, "--rollback")
    box.inside("sh", "-c", "app")


def test_post_link_scripts_run_again_and_are_undone(box):
    for version, ending in (("1", "true"), ("2", "true"), ("3", "false")):
        box.channel.add(
            "app",
            version,
            {"bin/.app-post-link.sh": f'echo {version} > "$PREFIX/bin/made-{version}"; {ending}'},
        )
    old, new, bad = (box.build(conda=[f"app={version}"], output=version) for version in "123")
    check_round_trip(box, old, new, box.build("--base", old, conda=["app=2"], output="delta"))
    before = tree(box.prefix)
    update(box, bad, code=1)
    assert without_kept(tree(box.prefix)) == before
