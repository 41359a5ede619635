"""scripts/setup fetches micromamba from a server laid out as its makers' releases are."""

import shutil

import pytest
from support.packages import sha256, write
from support.sandbox import ROOT


@pytest.mark.parametrize("intact", [True, False])
def test_micromamba_is_downloaded_if_it_is_absent(box, serve, intact):
    program = b"#!/bin/sh\necho 2.9.0\n"
    release = write(box / "releases/2.9.0-0/micromamba-linux-64", program if intact else b"<html>")
    write(release.with_suffix(".sha256"), sha256(program) + "\n")
    (box / "bin").mkdir()
    for tool in ("bash", "uv", "curl", "mktemp", "rm", "sha256sum", "cut", "mkdir", "install"):
        (box / "bin" / tool).symlink_to(shutil.which(tool))
    env = {
        "PATH": box / "bin",
        "ENVPACK_BIN_DIR": box / "bin",
        "MICROMAMBA_RELEASES": serve(box / "releases").url,
    }

    done = box.run(ROOT / "scripts/setup", "--solvers", env=env, code=0 if intact else 1)

    if intact:
        assert box.run(box / "bin/micromamba").stdout == "2.9.0\n"
    else:
        assert "SHA-256" in done.stderr and not (box / "bin/micromamba").exists()
