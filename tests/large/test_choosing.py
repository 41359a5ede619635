"""What a solve chooses among real packages: beside uv, for each driver, as of a day, and for vLLM."""

import json
import os
import re
import shutil

import pytest
from support.packages import write
from support.sandbox import ENVPACK, OFFLINE, run

NO_NETWORK = ["unshare", "--user", "--map-root-user", "--net"]
LISTS = [
    "vllm",
    "transformers accelerate datasets",
    "paddleocr paddlepaddle",
    "ultralytics",
    "jax[cuda12] flax optax",
    "torch torchvision torchaudio",
    "tensorflow[and-cuda]",
    "diffusers peft safetensors",
    "sentence-transformers faiss-cpu",
    "lightning tensorboard wandb",
    "xgboost lightgbm scikit-learn",
    "onnxruntime-gpu onnx",
    "spacy",
    "faster-whisper librosa",
    "timm albumentations",
    "langchain chromadb",
    "ray[tune] optuna",
    "gradio fastapi",
    "jupyterlab pandas matplotlib",
    "trl bitsandbytes",
]


def manifest_in(folder, packages, python="3.12", **keys):
    return write(
        folder / "m.yaml", json.dumps({"name": "m", "python": python, "pip": {"packages": packages}} | keys)
    )


def locked(manifest):
    document = json.loads(run(ENVPACK, "lock", manifest, "--json").stdout)
    return {one["name"]: one["version"] for one in document["packages"]}, document


@pytest.mark.parametrize("glibc", ["2.35", "2.28"])
@pytest.mark.parametrize("packages", LISTS)
def test_the_pins_are_uvs_or_the_summary_says_why(tmp_path, packages, glibc):
    pins, document = locked(manifest_in(tmp_path, packages.split(), target={"glibc": glibc}))
    target = [
        "--python-version",
        pins["python"],
        "--python-platform",
        f"x86_64-manylinux_{glibc.replace('.', '_')}",
    ]
    links = [f"--find-links={place}" for place in os.environ.get("PIP_FIND_LINKS", "").split()]
    answer = run(
        "uv", "pip", "compile", "-", "--quiet", *target, *links, input=packages.replace(" ", "\n")
    ).stdout
    of_uv = dict(re.findall(r"^([\w.-]+)==(\S+)", answer, re.M))
    differences = {name for name, version in of_uv.items() if pins.get(name, version) != version}
    explained = {one["name"]: one["reason"] for one in document["held_back"]}
    print(
        f"\n{packages}, glibc {glibc}: {len(of_uv)} pins, {len(differences)} differ", set(explained.values())
    )
    assert len(of_uv) > 5 and differences <= explained.keys()
    assert differences or of_uv.keys() <= pins.keys()


@pytest.mark.parametrize(
    ("driver", "gpu", "expected"),
    [
        ("470.82.01", "8.0", "2.0.1"),
        ("535.104.05", "8.0", "2.7.1"),
        ("550.54.15", "9.0", "2.10.0"),
        ("580.65.06", "9.0", None),
    ],
)
def test_an_unpinned_torch_suits_the_driver(tmp_path, driver, gpu, expected):
    manifest = manifest_in(tmp_path, ["torch"], python="3.11", target={"driver": driver, "gpus": [gpu]})
    pins, document = locked(manifest)
    assert pins["torch"] == expected if expected else document["held_back"] == []
    built = run(ENVPACK, "build", manifest, "-o", tmp_path / "bundle", "--no-rehearse", "--json")
    warnings = [one["message"] for one in json.loads(built.stdout)["warnings"]]
    print(f"\n{driver}: torch {pins['torch']}", warnings)
    assert not [message for message in warnings if "driver" in message]
    shutil.rmtree(tmp_path)


def test_as_of_cures_an_old_pin(tmp_path):
    keys = {"python": "3.10", "check": {"imports": ["pandas"]}}
    refused = run(
        ENVPACK, "build", manifest_in(tmp_path, ["pandas==1.5.3"], **keys), "-o", tmp_path / "a", code=4
    )
    day = re.search(r"set as_of: (\S+)", refused.stderr)[1]
    manifest = manifest_in(tmp_path, ["pandas==1.5.3"], as_of=day, **keys)
    run(ENVPACK, "build", manifest, "-o", tmp_path / "a", "--strict")
    pins, _ = locked(manifest)
    assert pins["numpy"].startswith("1.24") and int(pins["python"].split(".")[2]) <= 9


def test_vllm_for_an_h100_installs_with_no_network_and_imports(tmp_path):
    target = {"glibc": "2.35", "driver": "580.65.06", "gpus": ["9.0"]}
    manifest = manifest_in(tmp_path, ["vllm"], target=target, check={"imports": ["vllm"]})
    built = run(ENVPACK, "build", manifest, "-o", tmp_path / "bundle")
    print(built.stderr)
    run(
        *NO_NETWORK,
        OFFLINE,
        "install",
        tmp_path / "bundle",
        "--prefix",
        tmp_path / "env",
        "--no-sync",
        "--no-check",
    )
    script = "from vllm import LLM, __version__; print(__version__)"
    printed = run(
        *NO_NETWORK, OFFLINE, "run", "--prefix", tmp_path / "env", "--", "python", "-c", script
    ).stdout
    assert printed.split()[-1] == locked(manifest)[0]["vllm"]
    shutil.rmtree(tmp_path)
