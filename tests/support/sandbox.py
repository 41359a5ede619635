"""Runs the real programs in a folder of their own, with no configuration and no registry but the test's."""

import atexit
import contextlib
import functools
import json
import os
import shlex
import shutil
import stat
import subprocess
import tempfile
import time
from pathlib import Path

from support.packages import Channel, Index, sha256, write

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ENVPACK_BUILD_DIR", ROOT / "build"))
ENVPACK = BUILD / "envpack"
OFFLINE = BUILD / "envpack-offline"
SANITIZED = b"INTERP" in subprocess.run(["readelf", "-l", OFFLINE], capture_output=True, check=True).stdout


def run(*command, code=0, **options):
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, errors="replace", **options
    )
    assert "Sanitizer" not in done.stderr and "runtime error:" not in done.stderr, done.stderr
    assert code is None or done.returncode == code, (
        f"{command} gave {done.returncode}\n{done.stdout}{done.stderr}"
    )
    return done


@contextlib.contextmanager
def started(*command, **options):
    """A program that heeds every signal, even under nohup or in a background job. It is killed at the end."""
    with subprocess.Popen(["env", "--default-signal", *command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def tree(root, skip=()):
    """What is at each path: a link's target, "folder", or a file's hash and whether it is executable."""
    found = {}
    for folder, folders, files in os.walk(root):
        for name in folders + files:
            path = Path(folder, name)
            key, mode = str(path.relative_to(root)), path.lstat().st_mode
            if key.split("/")[0] in skip:
                continue
            if stat.S_ISREG(mode):
                found[key] = (sha256(path), bool(mode & 0o100))
            else:
                found[key] = f"-> {os.readlink(path)}" if stat.S_ISLNK(mode) else "folder"
    return found


def contents(prefix):
    return tree(prefix, skip=[".envpack"]) if prefix.exists() else {}


def make_key(box, name):
    box.run("openssl", "genpkey", "-algorithm", "ed25519", "-out", f"{name}.pem")
    box.run("openssl", "pkey", "-in", f"{name}.pem", "-pubout", "-out", f"{name}.pub")


@functools.cache
def light_builder():
    """envpack, beside a script that stands in for the installer which every bundle carries: a sanitized one has 100 MB."""
    folder = Path(tempfile.mkdtemp(dir=BUILD))
    atexit.register(shutil.rmtree, folder)
    write(folder / "envpack-offline", f'#!/bin/sh\nexec {shlex.quote(str(OFFLINE))} "$@"\n')
    os.link(ENVPACK, folder / "envpack")
    return folder / "envpack"


class Sandbox:
    # Most tests install the bundle themselves, and many need one that fails its checks.
    rehearses = False

    def __init__(self, folder, cache=None):
        self.folder = folder
        self.program = light_builder() if SANITIZED else ENVPACK
        self.home = folder / "home"
        self.channel = Channel(folder / "channel")
        self.index = Index(folder / "simple")
        self.prefix = folder / "env"
        self.cache = cache or folder / "cache"
        self.defaults = {"name": "demo"}
        self.channels = [str(self.channel)]
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "ENVPACK_CACHE_DIR": str(self.cache),
            "ENVPACK_RETRIES": "0",
            "TSAN_OPTIONS": f"suppressions={ROOT}/tests/tsan.supp",
            "PIP_INDEX_URL": str(self.index),
            "CONDA_CHANNEL_ALIAS": (folder / "no-such-host").as_uri(),
        }
        self.home.mkdir()

    def __truediv__(self, name):
        return self.folder / name

    def run(self, *command, env=None, **options):
        merged = {name: str(value) for name, value in (self.env | (env or {})).items() if value is not None}
        return run(*command, env=merged, **{"cwd": self.folder} | options)

    def envpack(self, *arguments, **options):
        if arguments[:1] in [("build",), ("pack",)] and not self.rehearses:
            arguments = (arguments[0], "--no-rehearse", *arguments[1:])
        return self.run(self.program, *arguments, **options)

    def offline(self, *arguments, **options):
        return self.run(OFFLINE, *arguments, **options)

    def json(self, *arguments, **options):
        document = json.loads(self.envpack(*arguments, "--json", **options).stdout)
        assert document["schema"] == 1
        return document

    def manifest(self, conda=(), pip=(), **keys):
        """`conda` and `pip` are lists of packages, or whole sections."""
        sections = {"conda": conda, "pip": pip}
        sections = {
            key: one if isinstance(one, dict) else {"packages": list(one)} for key, one in sections.items()
        }
        sections["conda"] = {"channels": self.channels} | sections["conda"]
        return write(self / "demo.yaml", json.dumps(self.defaults | sections | keys, default=str, indent=1))

    def build(self, *flags, output="demo.tar.zst", under=None, **keys):
        """`under` holds variables for envpack itself."""
        self.built = self.envpack("build", self.manifest(**keys), "-o", output, *flags, env=under)
        return self / output

    def refusal(self, code, *flags, under=None, **keys):
        """What a build that must fail prints."""
        done = self.envpack(
            "build", self.manifest(**keys), "-o", "refused.tar.zst", *flags, code=code, env=under
        )
        assert not (self / "refused.tar.zst").exists()
        return done.stderr

    def install(self, bundle, prefix=None, *flags, **options):
        self.installed = self.offline(
            "install", bundle, "--prefix", prefix or self.prefix, "--no-sync", *flags, **options
        )
        return Path(prefix or self.prefix)

    def deploy(self, **keys):
        shutil.rmtree(self.prefix, ignore_errors=True)
        return self.install(self.build(**keys))

    def inside(self, *command, prefix=None, **options):
        return self.offline(
            "run", "--prefix", prefix or self.prefix, "--", *command, **options
        ).stdout.strip()

    def python(self, code, **options):
        return self.inside("python", "-c", code, **options)

    def checks(self, *flags, **options):
        return {
            one["name"]: one
            for one in self.json("check", "--prefix", self.prefix, *flags, **options)["checks"]
        }

    def pins(self, *flags, manifest="demo.yaml", **options):
        return {
            one["name"]: one["version"] for one in self.json("lock", manifest, *flags, **options)["packages"]
        }

    def solve(self, *flags, code=0, under=None, **keys):
        """Locks a manifest anew. `solved` then has what it printed."""
        (self / "demo.lock").unlink(missing_ok=True)
        self.solved = self.envpack("lock", self.manifest(**keys), "--json", *flags, code=code, env=under)
        document = json.loads(self.solved.stdout)
        self.held_back = {one["name"]: one["reason"] for one in document.get("held_back", [])}
        packages = document.get("packages", [])
        self.kinds = {one["name"]: one["kind"] for one in packages}
        return {one["name"]: one["version"] for one in packages if one["name"] != "python"}

    def debris(self):
        return [path for path in self.folder.iterdir() if path.name.startswith(".")]
