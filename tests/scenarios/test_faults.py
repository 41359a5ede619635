"""Whatever fails, whenever: the old state or the new one, and a retry that works."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.packages import PLACEHOLDER, File, write
from support.sandbox import OFFLINE, Sandbox, contents, light_builder, make_key, started, tree, wait_until
from support.tracing import stopped, strace, traced

WRITES = "openat mkdir rmdir unlink rename link symlink pwrite64 ftruncate fchmod fchown utimensat fsync flock".split()
READS = "newfstatat access readlink getdents64 pread64 read close statfs sync_file_range".split()
# Of the many calls that only read, a quick run makes every ninth fail.
READ_STRIDE = 1 if os.environ.get("ENVPACK_TEST_LARGE") else 9


JOBS = ["install", "install into a folder", "install a delta with links", "update", "rollback", "relocate"]
if os.environ.get("ENVPACK_TEST_LARGE"):
    JOBS += ["install with copies", "update with links", "update with links and a script"]


def release(box, version):
    files = {
        "bin/tool": File(f"#!/bin/sh\necho {version} {PLACEHOLDER}\n", 0o755, patch="text"),
        "lib/link": File(link=f"libtool.{version}"),
        f"lib/libtool.{version}": version,
        "share/shape" if version == "1.0" else "share/shape/now-a-folder": "shape",
    }
    box.channel.add("tool", version, files)
    return box.build(conda=[f"tool={version}"], output=f"{version}.tar.zst")


@pytest.fixture
def memory_box():
    """Where flushing the disk does not wait for other tests' files, with a few bytes for each bundle's installer."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        box = Sandbox(Path(folder))
        box.program = light_builder()
        yield box


@traced
@pytest.mark.parametrize(
    ("job", "fault"),
    [
        *[(job, "signal=KILL") for job in JOBS],
        *[
            pytest.param(job, "error=ENOSPC", marks=[pytest.mark.slow] * (job not in ("install", "update")))
            for job in JOBS
        ],
    ],
)
def test_a_fault_at_every_file_system_call(memory_box, job, fault):
    box = memory_box
    first, second = release(box, "1.0"), release(box, "2.0")
    site, prefix = box / "site", box / "site/env"
    site.mkdir()
    command = {
        "update": ["update", second],
        "rollback": ["update", "--rollback"],
        "relocate": ["relocate"],
    }.get(job, ["install", first])
    donor = box / "donor"
    if "script" in job:
        box.channel.add("scripted", files={"bin/.scripted-post-link.sh": "true"})
        second = box.build(conda=["tool=2.0", "scripted"])
    if "with" in job:
        box.install(second if job.startswith("update") else first, donor)
        if "delta" in job:
            box.channel.add("extra")
            second = box.build("--base", first, conda=["tool=1.0", "extra"])
        command = [job.split()[0], second, "--reuse", donor, *(["--link", "hard"] if "links" in job else [])]
    given = tree(donor)
    command = [OFFLINE, *command, "--prefix", prefix, "-j1", *([] if job == "relocate" else ["--no-check"])]
    if job == "install into a folder":
        prefix.mkdir()
    elif not job.startswith("install"):
        box.install(first, box / "elsewhere" if job == "relocate" else prefix)
        if job == "relocate":
            (box / "elsewhere").rename(prefix)
        if job == "rollback":
            box.offline("update", second, "--prefix", prefix)
        write(prefix / "share/mine.txt", "the user's")
    shutil.copytree(site, box / "start", symlinks=True)
    old = contents(prefix)
    # A kill before a call that only reads is the same as one before the next that writes.
    calls = WRITES + (READS if "error" in fault else [])
    box.run("strace", "-o", "calls", "-e", "trace=" + ",".join(calls), *command)
    new = contents(prefix)
    counts = Counter(re.findall(r"^(\w+)\(", (box / "calls").read_text(), re.MULTILINE))
    assert old != new and counts["rename"] > 0 and counts.total() > 40

    for call, count in counts.items():
        for number in range(1, count + 1, READ_STRIDE if call in READS else 1):
            shutil.rmtree(site)
            shutil.copytree(
                box / "start",
                site,
                symlinks=True,
                copy_function=os.link if job.startswith("install") else shutil.copy2,
            )
            done = box.run(
                "strace",
                "-o",
                os.devnull,
                "-e",
                f"trace={call}",
                "-e",
                f"inject={call}:{fault}:when={number}",
                *command,
                code=None,
            )
            where = f"{call} {number} gave {done.returncode}: {done.stderr}"
            now, unfinished = contents(prefix), (prefix / ".envpack/journal").exists()
            if unfinished:
                box.offline("run", "--prefix", prefix, "--", "true", code=1)
                assert box.run("sh", "-c", ". site/env/bin/activate", code=None).returncode != 0, where
            else:
                assert now in (old, new) and (done.returncode != 0 or now == new), where
            assert "share/mine.txt" not in old or "share/mine.txt" in now, where
            retry = box.run(*command, code=None)
            assert retry.returncode == 0 or (job == "rollback" and now == new), where + retry.stderr
            assert contents(prefix) == new and os.listdir(site) == ["env"], where
            left = {
                name
                for name in os.listdir(prefix / ".envpack")
                if not (job.startswith("update") and name.startswith("previous-"))
            }
            assert left == {"envpack-offline", "index.tar.zst", "lock", "state.json"}, where
    assert tree(donor) == given


@traced
def test_a_flush_that_fails_commits_nothing(box):
    failing = strace("syncfs:error=EIO")
    done = box.run(*failing, OFFLINE, "install", release(box, "1.0"), "-p", box.prefix, code=1)
    assert "cannot flush" in done.stderr and not box.prefix.exists() and not box.debris()


def process_that_called(box, call):
    return int(re.search(rf"^(\d+) +{call}\(", (box / "home/stop.log").read_text(), re.M)[1])


def parent_of_flusher(box):
    flusher = process_that_called(box, "syncfs")
    return int(re.search(r"PPid:\s+(\d+)", Path(f"/proc/{flusher}/status").read_text())[1])


@traced
def test_an_interrupt_does_not_wait_for_a_flush(box):
    """The process that flushes stands still, as it does behind other users' data."""
    command = [OFFLINE, "install", release(box, "1.0"), "-p", box.prefix]
    with stopped(box, "syncfs", 1, *command) as done:
        installer = parent_of_flusher(box)
        os.kill(installer, signal.SIGINT)
        wait_until(lambda: not Path(f"/proc/{installer}").exists())
        assert not box.prefix.exists() and not box.debris()
    assert done.returncode == -signal.SIGINT


@traced
@pytest.mark.parametrize(
    "job", ["install", "install into a folder", "update", "update that has replaced a file"]
)
def test_an_interrupt_does_not_wait_for_the_clean_up(box, job):
    """The process that removes the files stands still, as it seems to with gigabytes."""
    if job.startswith("update"):
        box.install(release(box, "1.0"))
    elif "folder" in job:
        box.prefix.mkdir()
    old = contents(box.prefix)
    command = [
        OFFLINE,
        job.split()[0],
        release(box, "2.0"),
        "-p",
        box.prefix,
        "--no-sync",
        "--no-check",
        "-j1",
    ]
    interrupt = ("link" if "replaced" in job else "symlink") + ":signal=INT:when=1"
    with stopped(box, "setsid", 1, *command, also=[interrupt]) as done:
        first = process_that_called(box, "execve")
        wait_until(lambda: not Path(f"/proc/{first}").exists())
        assert contents(box.prefix) == old
        assert box.debris() or (box.prefix / ".envpack/staging").exists()
        again = subprocess.Popen(command, env=box.env, stderr=subprocess.PIPE, text=True)
        assert any("Waiting for another envpack" in line for line in again.stderr)
    assert done.returncode == -signal.SIGINT and "in the background" in done.stderr
    errors = again.communicate()[1]
    assert again.returncode == 0, errors
    box.offline("verify", "-p", box.prefix)
    assert (box.prefix / "lib/libtool.2.0").exists() and not box.debris()


@traced
def test_with_no_locks_an_interrupted_install_cleans_up_by_itself(box):
    faults = [
        "env",
        "--default-signal",
        *strace("flock:error=ENOLCK", "symlink:signal=INT:when=1", log=box / "calls"),
    ]
    box.run(
        *faults, OFFLINE, "install", release(box, "1.0"), "-p", box.prefix, "--no-sync", code=-signal.SIGINT
    )
    assert "setsid(" not in (box / "calls").read_text()
    assert not box.prefix.exists() and not box.debris()


@traced
def test_the_flush_of_a_killed_update_holds_no_lock(box):
    box.install(release(box, "1.0"))
    with stopped(box, "syncfs", 1, OFFLINE, "update", release(box, "2.0"), "-p", box.prefix):
        os.kill(parent_of_flusher(box), signal.SIGKILL)
        box.offline("verify", "-p", box.prefix, timeout=60)


def slow_bundle(box):
    """Its post-link script waits for the file `go`."""
    script = f'echo ran >> "{box.folder}/log"; while [ ! -e "{box.folder}/go" ]; do sleep 0.05; done; echo made > "$PREFIX/made"'
    box.channel.add("slow", files={"bin/.slow-post-link.sh": script})
    return box.build(conda=["slow"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_during_a_post_link_script(box, number):
    bundle = slow_bundle(box)
    with started(OFFLINE, "install", bundle, "-p", box.prefix, stderr=subprocess.DEVNULL) as process:
        wait_until((box / "log").exists)
        process.send_signal(number)
        process.wait(timeout=60)
    assert process.returncode == -number
    assert box.prefix.exists() == (number == signal.SIGKILL)
    box.offline("run", "-p", box.prefix, "--", "true", code=1 if number == signal.SIGKILL else 2)
    write(box / "go", "")
    assert (box.install(bundle) / "made").exists() and not box.debris()
    box.offline("verify", "--prefix", box.prefix)


@pytest.mark.parametrize("locks", [True, pytest.param(False, marks=traced)])
@pytest.mark.parametrize("existing", [False, True])
def test_of_installs_at_once_one_does_the_work(box, locks, existing):
    bundle = slow_bundle(box)
    if existing:
        box.prefix.mkdir()
    start = [] if locks else ["strace", "-o", os.devnull, "-e", "inject=flock:error=ENOLCK"]
    with ThreadPoolExecutor(4) as pool:
        runs = [
            pool.submit(box.run, *start, OFFLINE, "install", bundle, "-p", box.prefix, "--no-sync")
            for _ in range(4)
        ]
        try:
            wait_until((box / "log").exists)
        finally:
            write(box / "go", "")  # or the pool would wait for the script for ever
    assert sorted("already installed" in run.result().stdout for run in runs) == [False, True, True, True]
    assert (box / "log").read_text() == "ran\n" and not box.debris()
    assert (box.prefix / ".envpack/lock").read_text() == ""
    box.offline("verify", "--prefix", box.prefix)


@traced
@pytest.mark.parametrize("folder", ["env", "env/.envpack"])
def test_an_install_that_starts_while_another_lists_the_folder(box, folder):
    bundle = release(box, "1.0")
    (box / folder).mkdir(parents=True)
    calls = write(box / "calls", "")
    pause = ["strace", "-o", calls, "-P", box / folder, "-e", "inject=getdents64:delay_enter=1s:when=1"]
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(box.run, *pause, OFFLINE, "install", bundle, "-p", box.prefix, "--no-sync")
        wait_until(lambda: "getdents64" in calls.read_text())
        box.install(bundle, box.prefix, "--no-check")
    outputs = [slow.result().stdout, box.installed.stdout]
    assert sorted("already installed" in output for output in outputs) == [False, True]


def test_install_into_a_mount_point_whose_parent_is_read_only(box):
    bundle = release(box, "1.0")
    (box / "opt/env").mkdir(parents=True)
    mounts = [
        "--dev-bind",
        "/",
        "/",
        "--ro-bind",
        box / "opt",
        box / "opt",
        "--tmpfs",
        box / "opt/env",
        "--dir",
        box / "opt/env/lost+found",
    ]
    script = '"$0" install "$1" --prefix opt/env && opt/env/bin/tool'
    assert box.run("bwrap", *mounts, "sh", "-c", script, OFFLINE, bundle).stdout.endswith(
        f"1.0 {box / 'opt/env'}\n"
    )


@traced
@pytest.mark.slow
def test_a_2_gb_file_streams_in_256_mb(box):
    with open(write(box / "model/weights", "start"), "ab") as file:
        file.truncate(2_100_000_000)
    bundle = box.build(files=[{"path": "model"}])
    box.run(
        "prlimit", f"--data={256 << 20}", OFFLINE, "install", bundle, "-p", box.prefix, "-j2", "--no-sync"
    )
    assert (box.prefix / "share/model/weights").stat().st_size == 2_100_000_000


def test_install_works_with_an_empty_path_and_a_private_umask(box):
    prefix = box.install(release(box, "1.0"), env={"PATH": "", "HOME": None}, umask=0o077)
    assert not any(
        path.lstat().st_mode & 0o077 for path in (prefix, *prefix.rglob("*")) if not path.is_symlink()
    )
    box.run("chmod", "-R", "go+rX", prefix)
    box.offline("verify", "--prefix", prefix)


@traced
def test_kernel_3_10_lacks_nothing_that_is_needed(box):
    first, second = release(box, "1.0"), release(box, "2.0")
    missing = "statx,clone3,getrandom,openat2,renameat2,memfd_create,copy_file_range,faccessat2,close_range,rseq,pidfd_open,execveat"
    old_kernel = ["strace", "-f", "-o", os.devnull, "-e", f"inject={missing}:error=ENOSYS"]
    make_key(box, "key")
    box.envpack("sign", second, "--key", "key.pem")
    for command in (["install", first], ["update", second, "--trust", "key.pub"], ["verify"], ["check"]):
        box.run(*old_kernel, OFFLINE, *command, "--prefix", box.prefix, "-j4")


@traced
@pytest.mark.parametrize("lack", ["links", "case"])
def test_a_file_system_that_cannot_hold_the_bundle_is_refused_by_cause(box, lack):
    box.channel.add(
        "ncurses", files={"terminfo/E/Eterm": "1", "terminfo/e/eterm": "2", "lib/link": File(link="x")}
    )
    bundle = box.build(conda=["ncurses"])
    folded = ["-P", box / ".env.envpack-staging/trial", "-e", "inject=access:retval=0"]
    fault = ["-e", "inject=symlink:error=EPERM"] if lack == "links" else folded
    done = box.run("strace", "-o", os.devnull, *fault, OFFLINE, "install", bundle, "-p", box.prefix, code=4)
    assert ("no symbolic links" if lack == "links" else "terminfo/E and terminfo/e") in done.stderr
    assert not box.prefix.exists() and not box.debris()


def test_destdir_and_a_pipe(box):
    bundle = release(box, "1.0")
    box.run(
        "sh", "-c", 'cat "$1" | "$0" install - --prefix "$2" --destdir image', OFFLINE, bundle, box.prefix
    )
    assert not box.prefix.exists()
    assert tree(box / f"image{box.prefix}") == tree(box.install(bundle))
    box.run("sh", "-c", 'head -c -9 "$1" | "$0" install - --prefix cut', OFFLINE, bundle, code=3)
    assert not (box / "cut").exists()


def test_a_refused_install_changes_nothing_even_with_a_killed_ones_folder_beside_it(box):
    bundle = release(box, "1.0")
    box.install(bundle)
    (box.prefix / ".envpack/state.json").unlink()
    (box / ".env.envpack-staging").mkdir()
    before = tree(box.prefix)
    box.install(bundle, code=1)
    assert "nothing was changed" in box.installed.stderr and tree(box.prefix) == before
