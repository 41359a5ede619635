"""The self-check's device paths, against a fake driver and fake libraries."""

import json
import shutil
from pathlib import Path

import pytest
from support.elf import by_cuobjdump, code_counts, facts_by_path, user_of, versioned
from support.packages import library, write
from support.real import conda_environment
from support.sandbox import BUILD, ROOT

DRIVER = BUILD / "tests/driver"
LIBRARIES = {"cublas": "libcublas.so.11", "cudnn": "libcudnn.so.8", "nccl": "libnccl.so.2"}
CUDA = Path(shutil.which("ptxas") or "/usr/local/cuda/bin/ptxas").parents[1]


def fake_library(name):
    return (BUILD / "tests/libfake-libraries.so").read_bytes() + name.encode()


def gpu(**settings):
    return {"LD_LIBRARY_PATH": DRIVER} | {f"FAKE_{name.upper()}": value for name, value in settings.items()}


@pytest.fixture
def cuda_box(box):
    box.channel.add("toolkit", files={f"lib/{name}": fake_library(name) for name in LIBRARIES.values()})
    box.deploy(conda=["toolkit"])
    return box


def test_a_healthy_machine_passes_every_check_and_the_report_is_saved(cuda_box):
    checks = cuda_box.checks("--require-gpu", "--report", "report.json", env=gpu(gpus="75,75,89"))
    assert {check["status"] for check in checks.values()} == {"pass"}
    assert {
        "gpu.driver",
        "gpu.kernel.0",
        "gpu.kernel.2",
        "gpu.cublas",
        "gpu.cudnn",
        "gpu.nccl",
    } <= checks.keys()
    assert "3 GPUs" in checks["gpu.nccl"]["detail"] and "GB/s" in checks["gpu.nccl"]["detail"]
    assert checks["gpu.precision"]["detail"].splitlines() == [
        "Fake 75 (compute capability 7.5): fp16",
        "Fake 89 (compute capability 8.9): fp16, bf16, tf32, fp8",
    ]
    for key, name in LIBRARIES.items():
        assert f"{cuda_box.prefix}/lib/{name}" in checks[f"gpu.{key}"]["libraries"]
    report = json.loads((cuda_box / "report.json").read_text())
    assert len(report["checks"]) == len(checks) and report["host"]["gpus"] == ["7.5", "8.9"]


def test_with_no_gpu_the_libraries_answer_and_the_rest_is_skipped(cuda_box):
    checks = cuda_box.checks()
    assert {check["status"] for name, check in checks.items() if name.startswith("gpu.")} == {"skip"}
    versions = [checks[f"library.{key}"]["detail"].splitlines()[0] for key in LIBRARIES]
    assert versions == ["cuBLAS 11.12.13", "cuDNN 8.9.7", "NCCL 2.21.5"]


def test_a_k40m_has_no_mixed_precision(cuda_box):
    check = cuda_box.checks(env=gpu(gpus="35"))["gpu.precision"]
    assert check["status"] == "warn" and "needs compute capability 7.0" in check["hint"]


@pytest.mark.parametrize(
    ("fault", "name", "cause", "remedy"),
    [
        ("cuInit=34", "gpu.driver", "stub library", "stubs/"),
        ("cuInit=35", "gpu.driver", "too old", "update the driver"),
        ("cuInit=802", "gpu.driver", "not yet initialized", "fabricmanager"),
        ("cuInit=803", "gpu.driver", "mismatch", "reboot"),
        ("cuInit=hang", "gpu.driver", "did not finish", "hangs"),
        ("cuInit=crash", "gpu.driver", "signal 6", "dmesg"),
        ("cuModuleLoadDataEx=209", "gpu.kernel.1", "no kernel image", "compute capability"),
        ("cuModuleLoadDataEx=222", "gpu.kernel.1", "too old", "update the driver"),
        ("cuDevicePrimaryCtxRetain=2", "gpu.kernel.1", "out of memory", "another job"),
        (
            "cuCtxSynchronize=hang",
            "gpu.kernel.1",
            "GPU 1 (Fake 75): cuCtxSynchronize did not finish",
            "hangs",
        ),
        ("cuLaunchKernel=wrong", "gpu.kernel.1", "GPU 1 (Fake 75): wrong result", "faulty"),
        ("cublasSgemm_v2=wrong", "gpu.cublas", "wrong result", "faulty"),
        ("cublasCreate_v2=1", "gpu.cublas", "cublasCreate_v2 returned 1", "too new for the driver"),
        ("cudnnConvolutionForward=wrong", "gpu.cudnn", "wrong result", "faulty"),
        ("cudnnGetVersion=crash", "gpu.cudnn", "cudnnGetVersion was killed", "another CUDA"),
        ("ncclGroupEnd=wrong", "gpu.nccl", "wrong result", "faulty"),
        ("ncclCommInitAll=hang", "gpu.nccl", "did not finish", "NCCL_P2P_DISABLE"),
    ],
)
def test_each_failure_gives_its_cause_and_remedy(cuda_box, fault, name, cause, remedy):
    flags = ["--require-gpu"] + (["--timeout", 4] if "hang" in fault else [])
    checks = cuda_box.checks(*flags, code=5, env=gpu(gpus="75,75", device=1, fault=fault))
    assert (
        checks[name]["status"] == "fail"
        and cause in checks[name]["detail"]
        and remedy in checks[name]["hint"]
    )
    assert "cuModule" in fault or name == "gpu.driver" or checks["gpu.kernel.0"]["status"] == "pass"


def test_hidden_devices_are_explained(cuda_box):
    check = cuda_box.checks("--require-gpu", code=5, env=gpu() | {"CUDA_VISIBLE_DEVICES": ""})["gpu.driver"]
    assert "CUDA_VISIBLE_DEVICES is ''" in check["hint"]


def test_the_bundled_library_wins_or_the_one_that_did_is_named(box):
    part = library(box / "c", "libcudnn_ops.so.8")
    front = library(
        box / "c",
        "libcudnn.so.8",
        "long cudnnGetVersion(void) { return 8907; }",
        part,
        "-Wl,--enable-new-dtags,-rpath,$ORIGIN",
    )
    box.channel.add("cudnn", files={f"lib/{one.name}": one.read_bytes() for one in (part, front)})
    box.deploy(conda=["cudnn"])
    for name in ("libcudnn.so", "libcudnn.so.8"):
        library(box / "host", name, "long cudnnGetVersion(void) { return 7605; }")
    check = box.checks(env={"LD_LIBRARY_PATH": box / "host"})["library.cudnn"]
    assert check["status"] == "pass" and "8.9.7" in check["detail"]

    intruder = library(box / "host", part.name)
    check = box.checks(env={"LD_LIBRARY_PATH": box / "host"})["library.cudnn"]
    assert check["status"] == "warn" and str(intruder) in check["detail"]


def test_the_parts_of_nvidias_wheels_beat_a_hosts_cuda(pybox):
    source = "long part(void); long cudnnGetVersion(void) { return part(); }"
    part = library(pybox / "c", "libcudnn_graph.so.9", "long part(void) { return 90100; }")
    front = library(pybox / "c", "libcudnn.so.9", source, part, "-Wl,--enable-new-dtags,-rpath,$ORIGIN")
    pybox.index.add(
        "nvidia-cudnn-cu12", files={f"nvidia/cudnn/lib/{one.name}": one.read_bytes() for one in (part, front)}
    )
    pybox.deploy(pip=["nvidia-cudnn-cu12"])
    host = library(pybox / "host", part.name, "long part(void) { return 91900; }").parent
    check = pybox.checks(env={"LD_LIBRARY_PATH": host})["library.cudnn"]
    assert check["status"] == "pass" and "9.1.0" in check["detail"]


def test_an_import_that_an_inherited_library_breaks_names_it(pybox):
    new = versioned(pybox / "c", "libpart.so.1", "PART_1")
    module = user_of(pybox / "c", "core.so", new, "-Wl,--enable-new-dtags,-rpath,$ORIGIN/../..")
    pybox.channel.add(
        "app", files={"lib/libpart.so.1": new.read_bytes(), "lib/python3.11/site-packages/core.so": module}
    )
    pybox.deploy(conda=["app"], check={"imports": ["core"]})
    old = library(pybox / "host", "libpart.so.1")
    assert str(old) in pybox.checks(code=5, env={"LD_LIBRARY_PATH": old.parent})["import.core"]["hint"]


def test_a_framework_is_found_unlisted_and_never_passes_on_the_cpu_alone(pybox):
    pybox.index.add(
        "paddlepaddle-gpu", files={"paddle/__init__.py": (ROOT / "tests/doubles/fake_paddle.py").read_text()}
    )
    pybox.deploy(pip=["paddlepaddle-gpu"])
    checks = pybox.checks()
    assert (checks["cpu.paddle"]["status"], checks["gpu.paddle"]["status"]) == ("pass", "skip")
    for fault, name, status, part in (
        ("", "gpu.paddle.multi", "pass", "2 GPUs"),
        ("single", "gpu.paddle.multi", "fail", "ONLY for single GPU"),
        ("no gpu", "gpu.paddle", "fail", "finds 0 of the driver's 2 GPUs"),
        ("falls back", "gpu.paddle", "fail", "GPU 0: RuntimeError: it ran on"),
        ("wrong", "gpu.paddle", "fail", "wrong result"),
        ("no kernel", "gpu.paddle", "fail", "compute capability"),
        ("cpu build", "gpu.paddle", "warn", "CPU only"),
    ):
        check = pybox.checks(env=gpu(gpus="75,75", paddle=fault), code=5 if status == "fail" else 0)[name]
        assert check["status"] == status and part in check["detail"] + check["hint"]
    pybox.checks("--require-gpu", env=gpu(paddle="cpu build"), code=5)


def test_a_missing_module_names_its_package(pybox):
    pybox.index.add("app", files={"app.py": "import yaml"})
    pybox.install(pybox.build(pip=["app"], check={"imports": ["app"]}), code=5)
    assert "add PyYAML" in pybox.installed.stdout


def test_check_works_on_an_environment_that_envpack_did_not_install(box):
    box.run("/usr/bin/python3", "-m", "venv", "--without-pip", box.prefix)
    site = next(box.prefix.glob("lib/*/site-packages"))
    file = write(site / "nvidia/cudnn/lib/libcudnn.so.8", fake_library(""))
    checks = box.checks(env=gpu())
    assert (
        checks["python"]["status"] == checks["gpu.cudnn"]["status"] == "pass"
        and str(file) in checks["gpu.cudnn"]["detail"]
    )


@pytest.mark.skipif(
    not (CUDA / "include/nccl.h").exists() or not (CUDA / "include/cudnn.h").exists(),
    reason="NVIDIA's headers are not installed",
)
def test_the_probe_agrees_with_nvidias_headers_and_ptxas(box):
    source = ROOT / "tests/doubles/real_headers.cc"
    box.run("c++", "-std=c++20", "-w", "-I", ROOT / "src", "-I", CUDA / "include", source, "-o", "print-ptx")
    ptx = write(box / "fill.ptx", box.run("./print-ptx").stdout)
    for architecture in ("sm_75", "sm_90"):
        box.run(CUDA / "bin/ptxas", "-arch", architecture, ptx)


@pytest.mark.skipif(not (CUDA / "bin/nvcc").exists(), reason="nvcc is not installed")
def test_the_fatbin_reader_agrees_with_cuobjdump_on_nvccs_output(box):
    codes = ["arch=compute_75,code=sm_75", "arch=compute_90a,code=sm_90a", "arch=compute_80,code=compute_80"]
    source = write(box / "k.cu", "__global__ void k(int* p) { *p = 1; }")
    box.run(
        CUDA / "bin/nvcc",
        "-shared",
        "-Xcompiler=-fPIC",
        "--cudart=none",
        *(f"-gencode={code}" for code in codes),
        source,
        "-o",
        "libk.so",
    )
    code = facts_by_path(box, [box / "libk.so"])[str(box / "libk.so")]["gpu_code"]
    assert any("sm_90a" in kind and "ptx_80:" in kind for kind in code)
    assert code_counts(code) == by_cuobjdump(
        conda_environment("cuobjdump-13", "cuda-cuobjdump=13") / "bin/cuobjdump", box / "libk.so"
    )
