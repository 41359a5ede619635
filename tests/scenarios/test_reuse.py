"""A prefix that takes its files from another is what a plain install gives, and neither can harm the other."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.accounts import COLLEAGUE, OWNER, needs_root
from support.disks import fill, new_disk
from support.packages import PLACEHOLDER, File, write
from support.sandbox import OFFLINE, make_key, started, tree, wait_until
from support.tracing import strace, traced

BIG = os.urandom(3_000_000)
HARD = ["--link", "hard"]


class Projects:
    """A and B share `core`, and have the same `data` in different places. A is installed at `donor`."""

    def __init__(self, box, big=BIG, script=None):
        self.box = box
        core = {
            "lib/big": big,
            "lib/empty": "",
            "lib/link": File(link="big"),
            "etc/conf": "plain",
            "etc/twin-1": "twin",
            "etc/twin-2": "twin",
            "bin/tool": File(f"#!/bin/sh\necho {PLACEHOLDER}\n", 0o755, patch="text"),
            "lib/named.so": File(f"\x7fELF {PLACEHOLDER}/lib\0 end", patch="binary"),
        }
        box.channel.add("core", files=core)
        box.channel.add("a", files={"share/a/data": "moves", "share/a/own": "a"})
        own = {"share/b/data": "moves", "share/b/copy": "moves", "share/b/own": "b"}
        box.channel.add("b", files=own | ({"bin/.b-post-link.sh": script} if script else {}))
        self.a = box.build(conda=["core", "a"], name="a", output="a.tar.zst")
        self.b = box.build(conda=["core", "b"], name="b", output="b.tar.zst")
        self.delta = box.build("--base", self.a, conda=["core", "b"], name="b", output="delta.tar.zst")
        self.donor = box.install(self.a, box / "donor-with-a-longer-name", "--no-check")

    def fresh(self, prefix=None):
        prefix = self.box.install(self.b, prefix, "--no-check")
        found = tree(prefix)
        shutil.rmtree(prefix)
        return found

    def reuse(self, bundle, *flags, command="install", prefix=None, donor=None, **options):
        where = ["-p", prefix or self.box.prefix, "--reuse", donor or self.donor]
        self.done = self.box.offline(
            command, bundle, *where, "--json", "--no-check", "--no-sync", *flags, **options
        )
        return json.loads(self.done.stdout)


@pytest.fixture
def two(box):
    return Projects(box)


def attributes(prefix):
    """What an edit, a `chmod` or a `touch` would change."""
    found = {path: path.lstat() for path in prefix.rglob("*")}
    return tree(prefix), {path: (s.st_ino, s.st_mode, s.st_uid, s.st_mtime_ns) for path, s in found.items()}


def is_shared(two, path, prefix=None):
    return ((prefix or two.box.prefix) / path).samefile(two.donor / path)


@pytest.mark.parametrize("link", [HARD, []], ids=["links", "copies"])
@pytest.mark.parametrize("form", ["delta", "b"])
def test_the_result_is_a_plain_install(box, two, form, link):
    fresh, before = two.fresh(), attributes(two.donor)
    reused = two.reuse(getattr(two, form), *link)["reused"]
    assert tree(box.prefix) == fresh and attributes(two.donor) == before and "warning" not in two.done.stderr
    assert reused["size"] > len(BIG) and (reused["linked"] > 0) == bool(link) == is_shared(two, "lib/big")
    assert box.run(box.prefix / "bin/tool").stdout == f"{box.prefix}\n" and not is_shared(two, "lib/named.so")
    inodes = [path.lstat().st_ino for path in box.prefix.rglob("*")]
    assert len(inodes) == len(set(inodes))
    moved = [
        (box.prefix / "share/b" / name).samefile(two.donor / "share/a/data") for name in ("data", "copy")
    ]
    assert sum(moved) == bool(link)
    assert not two.reuse(getattr(two, form), *link)["changed"]
    shutil.rmtree(two.donor)
    box.offline("verify", "-p", box.prefix)


def damage(donor, kind):
    big = donor / "lib/big"
    if kind == "same size and time":
        status = big.stat()
        big.write_bytes(BIG[:-1] + bytes([BIG[-1] ^ 1]))
        os.utime(big, ns=(status.st_atime_ns, status.st_mtime_ns))
    elif kind == "longer":
        big.write_bytes(BIG + b"!")
    else:
        big.unlink()
        if kind == "a pipe":
            os.mkfifo(big)


@pytest.mark.parametrize("link", [HARD, []], ids=["links", "copies"])
@pytest.mark.parametrize("kind", ["same size and time", "longer", "gone", "a pipe"])
def test_a_damaged_file_comes_from_the_bundle_or_is_named(box, two, kind, link):
    fresh = two.fresh()
    damage(two.donor, kind)
    write(two.donor / "bin/tool", f"#!/bin/sh\necho {str(two.donor)[:-1]}X\n")
    for flags in (["--dry-run"], []):
        message = two.reuse(two.delta, *link, *flags, code=1)["error"]["message"]
        assert f"{two.donor}/lib/big" in message and f"{two.donor}/bin/tool" in message
        assert not box.prefix.exists() and not box.debris()
    two.reuse(two.b, *link)
    assert tree(box.prefix) == fresh and f"{two.donor}/lib/big" in two.done.stderr


def test_a_second_donor_makes_up_for_the_first(box, two):
    fresh = two.fresh()
    box.install(two.a, box / "was-here")
    second = (box / "was-here").rename(box / "moved")  # and not relocated
    damage(two.donor, "gone")
    for name in ("bin/tool", ".envpack/envpack-offline"):
        write(two.donor / name, "changed")
    two.reuse(two.delta, "--reuse", second, *HARD)
    assert tree(box.prefix) == fresh and (box.prefix / "lib/big").samefile(second / "lib/big")


def test_damage_in_a_part_of_the_bundle_that_is_not_needed_still_counts(box, two):
    data = bytearray(two.b.read_bytes())
    data[data.index(BIG[1000:1100])] ^= 1
    two.reuse(write(box / "damaged", bytes(data)), code=3)
    assert not box.prefix.exists()


def test_what_cannot_be_reused(box, two):
    (box / "plain").mkdir()
    assert "no such folder" in two.reuse(two.b, donor="absent", code=2)["error"]["message"]
    assert "did not install" in two.reuse(two.b, donor="plain", code=2)["error"]["message"]
    assert "takes hard" in two.reuse(two.b, "--link", "soft", code=2)["error"]["message"]
    assert "goes with --reuse" in box.offline("install", two.b, "-p", box.prefix, *HARD, code=2).stderr
    assert "--reuse" in box.offline("install", two.delta, "-p", box.prefix, code=2).stderr
    assert " update " in two.reuse(two.delta, prefix=two.donor, code=2)["error"]["hint"]
    other = box.install(box.build(conda=["a"], name="other"), box / "other")
    assert f"{other} holds other" in two.reuse(two.delta, donor=other, code=1)["error"]["message"]
    write(two.donor / ".envpack/index.tar.zst", "lost")
    assert two.reuse(two.b)["reused"]["size"] == 0 and "cannot reuse" in two.done.stderr


def test_a_delta_from_a_pipe_and_a_signed_one(box, two):
    make_key(box, "key")
    two.reuse(two.delta, "--trust", "key.pub", code=3)
    box.envpack("sign", two.delta, "--key", "key.pem")
    script = 'cat "$1" | "$0" install - -p env --reuse "$2" --trust key.pub --no-sync'
    box.run("sh", "-c", script, OFFLINE, two.delta, two.donor)
    box.offline("verify", "-p", box.prefix)
    box.offline("update", two.a, "-p", box.prefix, code=3)


@pytest.mark.parametrize("changed", ["donor", "taker"])
def test_updating_moving_or_repairing_one_leaves_the_other(box, two, changed):
    two.reuse(two.delta, *HARD)
    one, other = (two.donor, box.prefix) if changed == "donor" else (box.prefix, two.donor)
    before = attributes(other)
    box.channel.add("core", "2", {"lib/big": File(BIG, 0o755), "etc/conf": "newer", "etc/twin-1": "twin"})
    newer = box.build(conda=["core=2"])
    for words in ([newer], ["--rollback"]):
        box.offline("update", *words, "-p", one, "--no-sync", "--no-check")
    one = one.rename(box / "elsewhere")
    box.offline("relocate", "-p", one, "--no-sync")
    (one / "etc/conf").unlink()
    box.offline("update", two.a if changed == "donor" else two.b, "-p", one, "--force", "--no-sync")
    box.offline("verify", "-p", one)
    shutil.rmtree(one)
    assert attributes(other) == before


def test_an_edit_shows_in_both_and_a_repair_parts_them(box, two):
    two.reuse(two.b, *HARD)
    write(box.prefix / "etc/conf", "edited")
    assert "etc/conf" in box.offline("verify", "-p", two.donor, code=3).stdout
    two.reuse(two.b, "--force", *HARD, command="update")
    assert (box.prefix / "etc/conf").read_text() == "plain" and (
        two.donor / "etc/conf"
    ).read_text() == "edited"


def test_a_delta_and_its_donor_repair_the_prefix_that_they_made(box, two):
    assert two.reuse(two.delta)["reused"]["copied_size"] > len(BIG)
    whole = tree(box.prefix, skip=[".envpack"])
    (box.prefix / "lib/big").unlink()
    write(box.prefix / "share/b/own", "edited")
    assert two.reuse(two.delta, "--force", *HARD, command="update")["reused"]["copied_size"] == 0
    assert tree(box.prefix, skip=[".envpack"]) == whole and is_shared(two, "lib/big")
    assert not two.reuse(two.delta, "--force", command="update")["changed"]


SCRIPT = 'echo more >> "$PREFIX/etc/conf"; cd "$PREFIX/etc" && chmod 600 twin-*'
# It reaches every name below the prefix, in .envpack too.
SWEEP = 'find "$PREFIX" -type f -size -2 ! -name "*.sh" -exec chmod o-r {} +'


@pytest.mark.parametrize("job", ["install", "update the taker", "update the donor"])
def test_a_post_link_script_writes_only_into_its_own_prefix(box, job):
    two = Projects(box, script=SCRIPT)
    if job != "install":
        two.reuse(two.a, *HARD)
    one, other = (two.donor, box.prefix) if job == "update the donor" else (box.prefix, two.donor)
    before = attributes(other)
    two.reuse(two.delta, *HARD, command=job.split()[0], prefix=one, donor=other)
    assert attributes(other) == before and (one / "etc/conf").read_text() == "plainmore\n"
    assert is_shared(two, "lib/big") and not is_shared(two, "etc/twin-1")
    box.offline("verify", "-p", one)
    assert not list(one.glob(".envpack/.*"))


@pytest.mark.parametrize("job", ["install", "update"])
def test_a_script_that_sweeps_the_whole_prefix_finds_no_link(box, job):
    two = Projects(box, script=SWEEP)
    if job == "update":
        two.reuse(two.a, *HARD)  # share/a/own then goes to the backup
    before = attributes(two.donor)
    two.reuse(two.delta, *HARD, command=job)
    assert attributes(two.donor) == before and is_shared(two, "lib/big")
    assert (box.prefix / "etc/conf").stat().st_mode & 0o004 == 0


def test_links_to_a_prefix_that_an_update_does_not_name_stay_copies(box):
    two = Projects(box, script=SCRIPT)
    two.reuse(two.a, *HARD)
    done = box.offline("update", two.delta, "-p", box.prefix, "--no-sync")
    assert not is_shared(two, "lib/big") and "3.0 MB of their own" in done.stderr
    box.offline("update", "--rollback", "-p", box.prefix, "--no-sync")
    box.offline("verify", "-p", two.donor)


def test_a_delta_for_a_base_whose_script_has_rewritten_a_file(box):
    def delta_beside(name, script):
        box.channel.add(name, files={"etc/conf": name, f"bin/.{name}-post-link.sh": script})
        box.channel.add("extra")
        base = box.build(conda=[name], output="base")
        delta = box.build("--base", base, conda=[name, "extra"], output="delta")
        donor = box.install(base, box / name, "--no-check")
        return box.offline("install", delta, "-p", f"{name}-2", "--reuse", donor, "--no-sync", code=None)

    assert "warning" not in delta_beside("plain", 'echo more >> "$PREFIX/etc/conf"').stderr
    assert (box / "plain-2/etc/conf").read_text() == "plainmore\n"
    refused = delta_beside("hidden", 'cd "$PREFIX"; cd etc; echo more >> conf')
    assert refused.returncode == 1 and "etc/conf (which a post-link script rewrote)" in refused.stderr


@pytest.mark.parametrize("name", ["a-before-the-donor", "z-after-the-donor"])
def test_a_donor_stays_locked_while_it_gives(box, name):
    two = Projects(
        box, script=f'flock --nonblock "{box.folder}"/donor*/.envpack/lock true || touch "$PREFIX/locked"'
    )
    two.reuse(two.delta, *HARD, prefix=box / name)
    assert (box / name / "locked").exists()


def test_two_updates_that_reuse_each_other_both_end(box, two):
    other = box.install(two.a, None, "--no-check")
    for bundle in (two.b, two.a) * 3:
        with ThreadPoolExecutor(2) as pool:
            runs = [
                pool.submit(
                    box.offline, "update", bundle, "-p", one, "--reuse", donor, "--no-sync", timeout=60
                )
                for one, donor in ((other, two.donor), (two.donor, other))
            ]
        assert all("is updated" in run.result().stdout for run in runs)


def test_a_kill_while_a_script_runs_beside_links(box):
    two = Projects(
        box, script=f'{SCRIPT}; cd "{box.folder}"; touch ran; until [ -e go ]; do sleep 0.05; done'
    )
    before = attributes(two.donor)
    command = [OFFLINE, "install", two.delta, "-p", box.prefix, "--reuse", two.donor, *HARD, "--no-sync"]
    with started(*command, stderr=subprocess.DEVNULL) as process:
        wait_until((box / "ran").exists)
        process.send_signal(signal.SIGKILL)
    write(box / "go", "")
    box.run(*command)
    assert attributes(two.donor) == before and is_shared(two, "lib/big")
    assert not list(box.prefix.glob(".envpack/.*"))


def test_an_update_takes_from_donors_and_from_its_own_prefix(box, two):
    fresh = two.fresh()
    box.install(box.build(conda=["a"], name="small"))
    write(box.prefix / "mine", "mine")
    assert two.reuse(two.delta, *HARD, command="update")["reused"]["linked"] > 0  # the donor holds its base
    assert is_shared(two, "lib/big")
    (box.prefix / "mine").unlink()
    assert {path: what for path, what in tree(box.prefix).items() if "previous-" not in path} == fresh

    reused = json.loads(box.offline("update", two.b, "-p", two.donor, "--json", "--no-sync").stdout)["reused"]
    assert reused["size"] == 2 * len("moves") and reused["linked"] == 0
    two.reuse(two.a, command="update", prefix=two.donor)  # itself, which it must not wait for
    box.offline("verify", "-p", two.donor)


def test_a_mode_that_an_update_hands_on_never_reaches_the_donor(box, two):
    box.channel.add("older", files={"etc/conf": "older"})
    (box.install(box.build(conda=["older"])) / "etc/conf").chmod(0o640)
    before = attributes(two.donor)
    two.reuse(two.b, *HARD, command="update")
    assert (box.prefix / "etc/conf").stat().st_mode & 0o777 == 0o640 and attributes(two.donor) == before


def test_only_a_file_with_the_right_mode_is_linked(box, two):
    (two.donor / "lib/big").chmod(0o666)
    (two.donor / "etc/twin-1").chmod(0o4644)
    (two.donor / "etc/conf").chmod(0o444)
    two.reuse(two.delta, *HARD, umask=0o022)
    assert not is_shared(two, "lib/big") and is_shared(two, "etc/conf")
    assert (box.prefix / "etc/twin-1").stat().st_mode & 0o7777 == 0o644
    assert "2 reused files could not be linked, since their owner" in two.done.stderr


@needs_root
def test_another_users_files_are_copied(shared):
    two = Projects(shared)
    shared.by(OWNER, "install", two.a, "-p", "theirs", "--no-sync")
    done = shared.by(COLLEAGUE, "install", two.delta, "-p", "env", "--reuse", "theirs", *HARD, "--no-sync")
    assert {path.lstat().st_uid for path in shared.prefix.rglob("*")} == {COLLEAGUE.uid}
    assert " 0 linked" in done.stdout and "owner" in done.stderr


def test_a_donor_on_another_file_system(box, two):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        prefix = Path(folder, "env")
        fresh = two.fresh(prefix)
        reused = two.reuse(two.delta, *HARD, prefix=prefix)["reused"]
        assert tree(prefix) == fresh and reused["linked"] == reused["cloned"] == 0
        assert "another file system" in two.done.stderr


@needs_root
@pytest.mark.heavy
@pytest.mark.parametrize(("kind", "way"), [("xfs", "cloned"), ("btrfs", "cloned"), ("ext4", "linked")])
def test_the_second_prefix_needs_no_room(box, kind, way):
    size = 30_000_000
    two = Projects(box, big=os.urandom(size))
    with new_disk(box / "disk", kind, *(["-m", "0"] if kind == "ext4" else [])) as disk:
        donor = box.install(two.a, disk / "a", "--no-check")
        fill(disk, leaving=size * 2 // 3)
        whole = box.offline("install", two.b, "-p", disk / "b", code=None)
        assert "free some space" in whole.stderr and whole.returncode != 0
        flags = HARD if way == "linked" else []
        assert two.reuse(two.delta, *flags, prefix=disk / "b", donor=donor)["reused"][way] >= 5
        if way == "cloned":
            with open(donor / "lib/big", "r+b") as file:
                file.write(b"edited")
            message = two.reuse(two.delta, prefix=disk / "c", donor=donor, code=1)["error"]["message"]
            assert "a/lib/big" in message
        box.offline("verify", "-p", disk / "b")


@needs_root
@pytest.mark.heavy
def test_an_xfs_that_cannot_clone_is_not_counted_on(box):
    size = 30_000_000
    two = Projects(box, big=os.urandom(size))
    with new_disk(box / "disk", "xfs", "-m", "reflink=0") as disk:
        donor = box.install(two.a, disk / "a", "--no-check")
        fill(disk, leaving=size * 2 // 3)
        two.reuse(two.delta, "--dry-run", prefix=disk / "b", donor=donor, code=4)


@traced
def test_a_full_disk_is_not_blamed_on_the_donor(box, two):
    command = [OFFLINE, "install", two.delta, "-p", box.prefix, "--reuse", two.donor]
    full = strace("pwrite64:error=ENOSPC", only=box / ".env.envpack-staging/lib/big")
    done = box.run(*full, *command, code=1)
    assert "No space" in done.stderr and "counts on" not in done.stderr
    failing = strace("pread64:error=EIO", only=two.donor / "lib/big")
    assert "counts on" in box.run(*failing, *command, code=1).stderr


@pytest.mark.heavy
def test_a_real_python_whose_donor_has_lost_some_bytecode(pybox):
    box = pybox
    box.index.add("app", files={"app.py": "def main(): print(__file__)"}, scripts=["app = app:main"])
    a = box.build(conda=["numpy"], output="a")
    b = box.build(conda=["numpy"], pip=["app"], output="b")
    delta = box.build("--base", a, conda=["numpy"], pip=["app"], output="delta")
    fresh = tree(box.install(b, None, "--no-check"))
    shutil.rmtree(box.prefix)
    donor = box.install(a, box / "donor", "--no-check")
    cleaned = "lib/python3.11/json/__pycache__/decoder.cpython-311.pyc"
    (donor / cleaned).unlink()
    box.install(delta, None, "--reuse", donor, *HARD, "--no-check")
    assert cleaned in box.installed.stderr and tree(box.prefix) == {
        k: v for k, v in fresh.items() if k != cleaned
    }
    shutil.rmtree(donor)
    assert box.inside("app").startswith(str(box.prefix))
    assert box.python("import numpy, ssl; print(ssl.get_default_verify_paths().cafile)").startswith(
        str(box.prefix)
    )
