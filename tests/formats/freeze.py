"""Writes the fixtures of a new format version. Those of a released one never change.

PYTHONPATH=tests /usr/bin/python3 tests/formats/freeze.py tests/formats/2
"""

import random
import shutil
import sys
import tempfile
from pathlib import Path

from support.packages import PLACEHOLDER, Channel, File, library, make_wheel, tar_bytes, write
from support.sandbox import ENVPACK, Sandbox

MANIFEST = """name: frozen
target: {glibc: 2.17}
conda: {channels: [./channel], packages: [python, tool=%s]}
pip: {mirrors: [./wheels], find_links: [./wheels], packages: [wheeled]}
archives: [{path: extra.tar.gz}]
env: {DATA: "{prefix}/share"}
check: {commands: [tool]}
"""


def add_packages(folder, scratch):
    channel = Channel(folder / "channel")
    channel.add("python", "3.11.0", {"lib/python3.11/README": "a stand-in\n"})
    channel.add("pip")
    for version in ("1", "2"):
        script = f'#!/bin/sh\necho "{version} {PLACEHOLDER} $DATA"\n'
        files = {
            "bin/tool": File(script, 0o755, patch="text"),
            "bin/alias": File(link="tool"),
            "share/binary": File(f"\0{PLACEHOLDER}/etc\0end", patch="binary"),
            f"share/only-{version}": version,
        }
        channel.add("tool", version, files)
    make_wheel(folder / "wheels", "wheeled", scripts=["wheeled = wheeled:main"])
    extra = library(scratch, "libextra.so.1", "", "-s", "-Wl,-z,noseparate-code,-z,norelro").read_bytes()
    write(
        folder / "extra.tar.gz",
        tar_bytes({"lib/libextra.so.1": extra, "share/noise": random.Random(1).randbytes(12_000)}, "gz"),
    )


def freeze(folder, box):
    add_packages(folder, box.folder)
    write(box / "bin/envpack-offline", "a stand-in, to keep the fixtures small\n")
    box.program = shutil.copy(ENVPACK, box / "bin")
    box.run("openssl", "genpkey", "-algorithm", "ed25519", "-out", "key.pem")
    box.run("openssl", "pkey", "-in", "key.pem", "-pubout", "-out", folder / "key.pub")
    for version, output, flags in (
        (1, "bundle.tar.zst", []),
        (1, "parts.tar.zst", ["--split", "16K"]),
        (2, "delta.tar.zst", ["--base", folder / "bundle.tar.zst"]),
    ):
        box.envpack("build", write(folder / "frozen.yaml", MANIFEST % version), "-o", folder / output, *flags)
        box.envpack("sign", folder / output, "--key", "key.pem")
    place = ["--prefix", "/opt/frozen", "--destdir", "root", "--trust", folder / "key.pub"]
    box.offline("install", folder / "bundle.tar.zst", *place)
    box.offline("update", folder / "delta.tar.zst", *place)
    box.run("tar", "-czf", folder / "prefix.tar.gz", "--numeric-owner", "-C", "root/opt", "frozen")


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    target.mkdir()
    with tempfile.TemporaryDirectory() as temporary:
        freeze(target, Sandbox(Path(temporary)))
