"""Each set of versions that `init` knows: it builds for the oldest server that it is chosen for, and works.

Those with a build from its makers' own index are tried against a local copy of its layout, in test_init_and_help.py.
"""

import json
import shutil

import pytest
from support.packages import write
from support.sandbox import ENVPACK, OFFLINE, run

GPUS = "3.0 3.5 3.7 5.0 5.2 6.0 6.1 7.0 7.5 8.0 8.6 8.9 9.0 10.0 10.3 12.0 12.1".split()


@pytest.mark.parametrize(
    ("framework", "glibc", "cuda"),
    [
        ("torch", "2.28", "13.0"),
        ("torch", "2.28", "12.8"),
        ("torch", "2.17", "12.0"),
        ("both", "2.17", "11.2"),
        ("torch", "2.17", "11.2"),
        ("paddle", "2.17", "11.2"),
        ("both", "2.17", "10.2"),
        ("torch", "2.17", "10.2"),
        ("paddle", "2.17", "10.2"),
        ("torch", "2.17", "11.4 for a K40"),
        ("both", "2.17", "10.2 for a K40"),
        ("jax", "2.28", "12.0"),
        ("jax", "2.28", "12.8"),
        ("tensorflow", "2.28", "12.8"),
        ("tensorflow", "2.18", "11.2"),
        ("onnxruntime", "2.28", "12.8"),
        ("onnxruntime", "2.28", "11.2"),
        ("jax,tensorflow,onnxruntime", "2.28", ""),
        ("both", "2.28", ""),
        ("both", "2.17", ""),
    ],
)
def test_a_starter_suits_the_gpus_that_it_is_chosen_for(tmp_path, framework, glibc, cuda):
    manifest, bundle = tmp_path / "m.yaml", tmp_path / "bundle"
    cuda, _, for_k40 = cuda.partition(" ")
    needed = ["3.5"] if for_k40 else []

    def init(gpus):
        manifest.unlink(missing_ok=True)
        host = write(tmp_path / "host.json", json.dumps({"glibc": glibc, "driver_cuda": cuda, "gpus": gpus}))
        done = run(
            ENVPACK, "init", manifest, "--framework", framework, "--target-host", host, "--json", code=None
        )
        return json.loads(done.stdout).get("summary")

    summary = init(needed)
    gpus = [gpu for gpu in GPUS if cuda and init([*needed, gpu]) == summary]
    assert init(gpus) == summary
    built = run(ENVPACK, "build", manifest, "-o", bundle, "--quiet", code=None)
    print(f"\n{summary}, for {gpus}\n{built.stderr}")
    assert built.returncode == 0
    done = run(
        OFFLINE, "install", bundle, "--prefix", tmp_path / "env", "--no-sync", "--timeout", 60, "--json"
    )
    assert {check["status"] for check in json.loads(done.stdout)["checks"]} == {"pass", "skip"}, done.stdout
    shutil.rmtree(tmp_path)
