"""The main job: real packages, installed where there is nothing to help."""

import json
import shutil

import pytest
from support import real
from support.packages import cudnn_files, tar_bytes, write
from support.sandbox import OFFLINE

PROGRAM = """
import ctypes, markupsafe._speedups, numpy, ssl, sys
print(sys.prefix, numpy.linalg.det(numpy.eye(3) * 2).round(), ctypes.CDLL("libcudnn.so").cudnnGetVersion())
print(ssl.get_default_verify_paths().openssl_cafile)
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libcudnn.so.8" in line})
"""


@pytest.mark.native("a sanitized program is not static")
def test_installs_and_runs_on_glibc_2_17_with_no_network_python_tar_or_bash(pybox):
    cudnn = write(pybox / "cudnn.tar.xz", tar_bytes(cudnn_files(pybox / "c"), "xz"))
    (pybox / "media").mkdir()
    pybox.build(
        output="media/demo.tar.zst",
        conda=["numpy"],
        pip={"packages": ["pygments", "markupsafe"], "find_links": [pybox.real / "wheels"]},
        archives=[{"name": "cudnn", "path": cudnn}],
        check={"imports": ["numpy"], "commands": ["pygmentize -V"]},
    )
    shutil.copy(OFFLINE, pybox / "media")
    there = real.in_root(real.old_root(), pybox / "opt", pybox / "media")
    assert "2.17" in pybox.run(*there, "/lib64/libc.so.6").stdout
    for absent in ("python3", "tar", "zstd", "bash"):
        pybox.run(*there, "which", absent, code=1)

    done = pybox.run(
        *there, "/media/envpack-offline", "install", "/media/demo.tar.zst", "--prefix", "/opt/env", "--json"
    )

    statuses = {check["name"]: check["status"] for check in json.loads(done.stdout)["checks"]}
    assert {statuses.pop(name) for name in ("python", "import.numpy", "command.1")} == {"pass"}
    assert statuses["gpu.kernel"] == statuses["gpu.driver"] == "skip"
    lines = pybox.run(
        *there, "sh", "-c", '. /opt/env/bin/activate && python -c "$0"', PROGRAM
    ).stdout.splitlines()
    assert lines == ["/opt/env 8.0 8907", "/opt/env/ssl/cert.pem", "/opt/env/lib/libcudnn.so.8.9.7"]
    assert (
        "Pygments"
        in pybox.run(
            *there, "/opt/env/.envpack/envpack-offline", "run", "-p", "/opt/env", "--", "pygmentize", "-V"
        ).stdout
    )
