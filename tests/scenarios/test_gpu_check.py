"""The self-check's device paths, against a fake driver and fake libraries."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support.elf import by_cuobjdump, code_counts, facts_by_path, user_of, versioned
from support.packages import library, write
from support.real import conda_environment
from support.sandbox import BUILD, OFFLINE, ROOT

DRIVER = BUILD / "tests/driver"
LIBRARIES = {"cublas": "libcublas.so.11", "cudnn": "libcudnn.so.8", "nccl": "libnccl.so.2"}
MIG = " MIG 1g.5gb"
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
        ("cuInit=36", "gpu.driver", "too old", "update the driver"),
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


def test_each_error_is_named_and_gets_the_remedy_for_its_own_cause(cuda_box):
    shm = (
        "Error while creating shared memory segment /dev/shm/nccl-a (size 9), error: No space left on device"
    )
    old = "Cuda failure 'CUDA driver version is insufficient for CUDA runtime version'"
    for fault, settings, cause, remedy in (
        ("cuInit=35", {}, "returned 35 (/", "nvidia-smi"),  # the driver has no such status
        ("cuInit=304", {}, "CUDA_ERROR_OPERATING_SYSTEM", "seccomp"),
        ("cuInit=806", {}, "CUDA_ERROR_MPS_RPC_FAILURE", "nvidia-smi"),  # the driver's own name for it
        ("cuModuleLoadDataEx=223", {}, "CUDA_ERROR_JIT_COMPILATION_DISABLED", "CUDA_DISABLE_PTX_JIT"),
        ("cublasCreate_v2=3", {}, "CUBLAS_STATUS_ALLOC_FAILED", "another job"),
        ("cudnnCreate=1002", {}, "SUBLIBRARY_VERSION_MISMATCH", "other cuDNN"),
        ("ncclCommInitAll=1", {}, "ncclUnhandledCudaError", "too new for the driver"),
        ("ncclCommInitAll=1", {"explains": old}, old, "update the driver"),
        ("ncclCommInitAll=2", {"explains": shm}, shm, "--shm-size"),
        ("ncclCommInitAll=3", {"warns": "Bootstrap : no socket interface found"}, "no socket", "IFNAME"),
        ("ncclCommInitAll=5", {"warns": "Duplicate GPU detected : rank 0"}, "ncclInvalidUsage", "whole GPU"),
    ):
        checks = cuda_box.checks(code=5, env=gpu(fault=fault, **settings))
        (failed,) = (check for check in checks.values() if check["status"] == "fail")
        assert cause in failed["detail"] and remedy in failed["hint"]
        assert ("/dev/shm" in failed["hint"]) == (cause == shm)


def test_mig_slices_compute_alone_and_are_not_joined(cuda_box):
    checks = cuda_box.checks("--require-gpu", env=gpu(gpus="80,80", name=MIG, fault="ncclCommInitAll=5"))
    nccl = checks.pop("gpu.nccl")
    assert nccl["status"] == "skip" and "MIG slice" in nccl["detail"]
    assert {check["status"] for check in checks.values()} == {"pass"}
    assert cuda_box.checks(env=gpu(gpus="80", name=MIG))["gpu.nccl"]["status"] == "pass"


def test_an_environment_with_no_gpu_code_does_not_mind_a_gpu_that_it_cannot_use(box):
    box.channel.add("tool", files={"lib/libplain.so.1": library(box / "c", "libplain.so.1").read_bytes()})
    bundle = box.build(conda=["tool"])
    with_card = ["bwrap", "--dev-bind", "/", "/", "--dev", "/dev", "--dir", "/dev/nvidia0", OFFLINE]
    done = box.run(*with_card, "install", bundle, "-p", box.prefix, "--no-sync")
    assert "no GPU code" in done.stdout and "hint" not in done.stdout + done.stderr
    box.run(*with_card, "check", "-p", box.prefix, "--require-gpu", code=5)
    for settings in (gpu(fault="cuInit=803"), gpu(fault="cuDevicePrimaryCtxRetain=46"), gpu(gpus="35")):
        checks = box.checks(env=settings).values()
        assert {(check["status"], check["hint"]) for check in checks} <= {("pass", ""), ("skip", "")}

    user = library(box / "c", "libuser.so", "", library(box / "c", "libcuda.so.1"))
    for path, content, code in (
        ("torch/version.py", "cuda: Optional[str] = None", 0),
        ("torch/version.py", "cuda: Optional[str] = '12.1'", 5),
        ("cupy_cuda12x-13.0.dist-info/RECORD", "", 5),
        ("app/core.so", user.read_bytes(), 5),
    ):
        write(box.prefix / "added" / path, content)
        box.run(*with_card, "check", "-p", box.prefix, code=code)
        shutil.rmtree(box.prefix / "added")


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
    check = pybox.checks(env=gpu(gpus="80,80", name=MIG, paddle="single"))["gpu.paddle.multi"]
    assert check["status"] == "skip" and "MIG slice" in check["detail"]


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


def virtualenv(box, *flags, python="/usr/bin/python3"):
    """Returns its site-packages."""
    box.run(python, "-m", "venv", "--without-pip", *flags, box.prefix)
    return next(box.prefix.glob("lib/*/site-packages"))


def test_libraries_inside_other_wheels_are_checked_and_absent_ones_are_listed(box):
    site = virtualenv(box)
    cudnn = write(site / "torch/lib/libcudnn.so.8", fake_library(""))
    cublas = write(site / "app.libs/libcublas-0fa1b2c3.so.11", fake_library(""))
    checks = box.checks("--require-gpu", env=gpu())
    for key, file in (("cudnn", cudnn), ("cublas", cublas)):
        assert checks[f"gpu.{key}"]["status"] == checks[f"library.{key}"]["status"] == "pass"
        assert str(file) in checks[f"gpu.{key}"]["detail"]
    assert checks["gpu.nccl"]["status"] == checks["library.nccl"]["status"] == "skip"
    assert "no libnccl.so was found" in checks["gpu.nccl"]["detail"]
    checks = box.checks(env=gpu())
    assert "gpu.cudnn" in checks and not {"gpu.cublas", "gpu.nccl"} & checks.keys()


def test_libraries_in_the_system_site_packages_are_the_virtualenvs_own(box):
    # A base Python of its own, made of the system's program and standard library.
    python = Path("/usr/bin/python3").resolve()
    (box / "base/bin").mkdir(parents=True)
    shutil.copy(python, box / "base/bin/python3")
    standard = box / "base/lib" / python.name
    standard.mkdir(parents=True)
    for entry in Path("/usr/lib", python.name).iterdir():
        (standard / entry.name).symlink_to(entry)
    virtualenv(box, "--system-site-packages", python=box / "base/bin/python3")
    file = write(box / "base/lib/python3/dist-packages/nvidia/nccl/lib/libnccl.so.2", fake_library(""))
    check = box.checks("--require-gpu", env=gpu())["gpu.nccl"]
    assert check["status"] == "pass" and str(file) in check["detail"]


def test_a_foreign_virtualenvs_libraries_are_loaded_as_its_framework_loads_them(box):
    def cublas(folder, major):
        part = library(folder, "libcublasLt.so.13", f"int part(void) {{ return {major}; }}")
        source = "int part(void); int cublasGetProperty(int field, int* value) { *value = part(); return 0; }"
        return part, library(folder, "libcublas.so.13", source, part, "-Wl,--enable-new-dtags,-rpath,$ORIGIN")

    def loading(*files):
        opens = "".join(f"ctypes.CDLL('{file}')\n" for file in files)
        write(site / "paddle/__init__.py", f"import ctypes\n{opens}{paddle}")
        return box.checks(env=host)["library.cublas"]

    site, paddle = virtualenv(box), (ROOT / "tests/doubles/fake_paddle.py").read_text()
    own, other = cublas(site / "nvidia/cu13/lib", 1), cublas(site / "nvidia/other/lib", 2)
    hosts_part, _ = cublas(box / "host", 3)
    host = {"LD_LIBRARY_PATH": box / "host"}

    check = box.checks(env=host)["library.cublas"]
    assert check["status"] == "pass" and set(check["libraries"]) == set(map(str, own))
    check = loading(*other)
    assert check["status"] == "pass" and "cuBLAS 2.2.2" in check["detail"]
    check = loading(own[1])  # this one does get the host's part
    assert check["status"] == "warn" and str(hosts_part) in check["detail"]


@pytest.mark.skipif(
    not (CUDA / "include/nccl.h").exists() or not (CUDA / "include/cudnn.h").exists(),
    reason="NVIDIA's headers are not installed",
)
def test_the_probe_agrees_with_nvidias_headers_and_ptxas(box):
    source = ROOT / "tests/doubles/real_headers.cc"
    box.run(
        "c++",
        "-std=c++20",
        "-w",
        '-DFIRST_GLIBC="GLIBC_2.2.5"',
        "-I",
        ROOT / "src",
        "-I",
        CUDA / "include",
        source,
        "-o",
        "print-ptx",
    )
    ptx = write(box / "fill.ptx", box.run("./print-ptx").stdout)
    for architecture in ("sm_75", "sm_90"):
        box.run(CUDA / "bin/ptxas", "-arch", architecture, ptx)


@pytest.mark.skipif(
    not (CUDA / "include/cudnn_graph.h").exists(), reason="NVIDIA's headers are not installed"
)
def test_the_table_of_errors_agrees_with_nvidias_headers():
    names = ("cuda.h", "cublas_api.h", "cudnn_graph.h", "nccl.h")
    headers = "".join((CUDA / "include" / name).read_text() for name in names)
    defined = set(re.findall(r"(\w+) *= *(\d+)", headers))
    table = (ROOT / "src/known/cuda_errors.cpp").read_text()
    rows = re.findall(r'\.status = (\d+),\s+\.name = "(\w+)"', table)
    # These headers are cuDNN 9's, which no longer has the small numbers.
    rows = {(name, status) for status, name in rows if not name.startswith("CUDNN") or int(status) > 1000}
    assert len(rows) > 30 and rows - defined == set()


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
