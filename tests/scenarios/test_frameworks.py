"""What envpack cures in frameworks, and how it audits and checks them, with generated stand-ins."""

import shutil

import pytest
from support.elf import cuda_library
from support.packages import library, write
from support.sandbox import BUILD, ROOT

NATIVE = "py3-none-manylinux2014_x86_64"
SITE = "lib/python3.11/site-packages"
FAKE_PADDLE = (ROOT / "tests/doubles/fake_paddle.py").read_text()
TWO_GPUS = {"LD_LIBRARY_PATH": BUILD / "tests/driver", "FAKE_GPUS": "75,75"}
USE_GZIP = "import paddle, gzip; print(gzip.decompress(gzip.compress(b'whole')).decode())"
# The real zlib calls deflateReset, and gets this one if it is loaded after this library.
OWN_ZLIB = "void inflate(void) { __builtin_trap(); } void deflateReset(void) { __builtin_trap(); }"


@pytest.mark.heavy
def test_a_module_with_its_own_zlib_no_longer_breaks_pythons(pybox):
    libz = library(pybox / "c", "libz.so.1")
    rpath = "-Wl,-rpath,$ORIGIN/../../.."
    load = "import ctypes; ctypes.CDLL(__path__[0] + '/core.so')\n"
    files = {
        "paddle/__init__.py": load + FAKE_PADDLE,
        "paddle/core.so": library(pybox / "c", "core.so", OWN_ZLIB, libz, rpath).read_bytes(),
    }
    pybox.index.add("paddlepaddle", "2.0", files, tag=NATIVE)
    # One of these never loads the real zlib, and the other only calls it.
    harmless = {
        "paddle/__init__.py": load + FAKE_PADDLE,
        "paddle/core.so": library(pybox / "c", "core.so", OWN_ZLIB).read_bytes(),
        "paddle/_user.so": library(
            pybox / "c", "_user.so", "void inflate(void); void use(void) { inflate(); }", libz, rpath
        ).read_bytes(),
    }
    pybox.index.add("paddlepaddle", "1.0", harmless, tag=NATIVE)

    prefix = pybox.deploy(pip=["paddlepaddle==1.0"])
    assert "when it starts" not in pybox.built.stderr and not list(prefix.glob(f"{SITE}/*envpack*.pth"))

    bundle = pybox.build(pip=["paddlepaddle==2.0"], output="new.tar.zst")
    said = "import zlib when it starts, because the copy of libz in paddle/core.so of paddlepaddle 2.0"
    assert said in pybox.built.stderr
    pybox.offline("update", bundle, "--prefix", prefix, "--no-sync", "--no-check")
    pybox.prefix = prefix = prefix.rename(pybox / "moved")
    pybox.offline("relocate", "--prefix", prefix)
    assert pybox.run(prefix / "bin/python", "-I", "-c", USE_GZIP).stdout == "whole\n"
    assert pybox.checks()["cpu.paddle"]["status"] == "pass"

    # Without the cure it is an ordinary conda environment, which crashes.
    (cure,) = prefix.glob(f"{SITE}/*envpack*.pth")
    cure.unlink()
    assert pybox.run(prefix / "bin/python", "-c", USE_GZIP, code=None).returncode < 0
    check = pybox.checks(code=5)["cpu.paddle"]
    assert "zlib fails once paddle is imported" in check["detail"] and "import zlib before" in check["hint"]

    shutil.rmtree(prefix / ".envpack")
    assert said in pybox.envpack("pack", prefix, "-o", "packed.tar.zst").stderr
    packed = pybox.install(pybox / "packed.tar.zst", pybox / "packed")
    assert pybox.run(packed / "bin/python", "-c", USE_GZIP).stdout == "whole\n"


def toolkit(box, *sonames):
    """As in conda's CUDA, each library finds conda's libgcc through its own folder."""
    libgcc = library(box / "c", "libgcc_s.so.1")
    files = [
        library(box / "c", name, "", libgcc, "-Wl,--enable-new-dtags,-rpath,$ORIGIN") for name in sonames
    ]
    return {f"lib/{file.name}": file.read_bytes() for file in [libgcc, *files]}


def test_onnx_runtime_without_cuda_draws_a_warning_only_for_a_gpu_target(box):
    name, links = "libonnxruntime_providers_cuda.so", ["libcublas.so.11", "libcudnn.so.8", "libcufft.so.10"]
    box.channel.add("cuda", "1", toolkit(box, "libcublas.so.11", "libcudnn.so.9", "libcufft.so.10"))
    box.channel.add("cuda", "2", toolkit(box, *links))
    provider = cuda_library(box / "c", name, "sm_80", flags=[box / "c" / link for link in links])
    box.channel.add("runtime", files={f"capi/{name}": provider})

    box.build(conda=["runtime"])
    assert "warning" not in box.built.stderr
    box.build(conda=["runtime"], target={"gpus": ["8.0"]})
    assert "runtime 1.0 would fall back to the CPU: it needs CUDA 11 and cuDNN 8" in box.built.stderr
    assert "add cudatoolkit=11 and cudnn=8 to conda.packages" in box.built.stderr
    box.build(conda=["runtime", "cuda=1"], target={"gpus": ["8.0"]})
    assert "it needs cuDNN 8, and the bundle lacks libcudnn.so.8\n" in box.built.stderr
    box.build(conda=["runtime", "cuda=2"], target={"gpus": ["8.0"]})
    assert "warning" not in box.built.stderr


@pytest.mark.parametrize("name", ["libtensorflow_cc.so.2", "xla_cuda_plugin.so"])
def test_libraries_that_are_opened_by_name_are_audited_and_can_be_reached(box, name):
    opened = "libcudart.so.12 libcublas.so.12 libcufft.so.11 libcusolver.so.11 libcusparse.so.12".split()
    box.channel.add("cuda", files=toolkit(box, *opened))
    box.channel.add("cudnn", files=toolkit(box, "libcudnn.so.9"))
    box.channel.add("runtime", "1", {f"core/{name}": library(box / "c", name).read_bytes()})
    box.channel.add("runtime", "2", {f"core/{name}": cuda_library(box / "c", name, "sm_80")})

    box.build(conda=["runtime=1"], target={"gpus": ["8.0"]})  # it has no GPU code
    assert "warning" not in box.built.stderr
    box.build(conda=["runtime=2", "cuda"], target={"gpus": ["8.0"]})
    assert "it needs cuDNN, and the bundle lacks libcudnn.so\n" in box.built.stderr
    bundle = box.build(conda=["runtime=2", "cuda", "cudnn"], target={"gpus": ["8.0"]})
    assert "warning" not in box.built.stderr
    box.install(bundle, None, "--no-check")
    names = [*opened, "libcudnn.so.9"]
    load = f"import ctypes; [ctypes.CDLL(name) for name in {names}]; print(open('/proc/self/maps').read())"
    maps = box.inside("/usr/bin/python3", "-c", load)
    assert all(f"{box.prefix}/lib/{name}" in maps for name in names)


@pytest.fixture
def site(box):
    """The site-packages of an empty virtualenv, which `box.checks` checks."""
    box.run("/usr/bin/python3", "-m", "venv", "--without-pip", box.prefix)
    return next(box.prefix.glob("lib/*/site-packages"))


def add_onnxruntime(site):
    write(site / "onnxruntime/__init__.py", (ROOT / "tests/doubles/fake_onnxruntime.py").read_text())
    write(site / "numpy.py", "from unittest.mock import Mock\narray = Mock()")


def test_a_silent_fall_back_to_the_cpu_is_a_failure(box, site):
    add_onnxruntime(site)
    checks = box.checks()
    assert (checks["cpu.onnxruntime"]["status"], checks["gpu.onnxruntime"]["status"]) == ("pass", "skip")
    check = box.checks(env=TWO_GPUS)["gpu.onnxruntime"]
    assert (check["status"], check["detail"]) == ("pass", "CUDA: 2 GPUs agree with the CPU")
    check = box.checks(env=TWO_GPUS | {"FAKE_ONNX": "falls back"}, code=5)["gpu.onnxruntime"]
    assert check["detail"].endswith("and so falls back to the CPU\nFailed to load library: libcudnn.so.8")
    assert "add the CUDA and cuDNN" in check["hint"]
    check = box.checks(env=TWO_GPUS | {"FAKE_ONNX": "one gpu"}, code=5)["gpu.onnxruntime"]
    assert check["detail"] == "GPU 1: RuntimeError: it fell back to the CPU"


def test_a_build_for_the_cpu_has_no_gpu_check_unless_another_was_expected(box, site):
    add_onnxruntime(site)
    write(site / "paddle/__init__.py", FAKE_PADDLE)
    write(site / "jax/__init__.py", "import jaxlib")  # alone, it is no framework
    for_cpu = {"FAKE_ONNX": "cpu build", "FAKE_PADDLE": "cpu build"}
    for host in ({}, TWO_GPUS):
        checks = box.checks(env=host | for_cpu)
        assert checks["cpu.paddle"]["status"] == checks["cpu.onnxruntime"]["status"] == "pass"
        assert not {"gpu.paddle", "gpu.onnxruntime", "cpu.jax"} & checks.keys()
    checks = box.checks("--require-gpu", env=TWO_GPUS | for_cpu, code=5)
    assert checks["gpu.paddle"]["status"] == "fail" and "gpu.onnxruntime" not in checks

    (site / "onnxruntime_gpu-1.18.1.dist-info").mkdir()
    assert "has overwritten" in box.checks(env=TWO_GPUS | for_cpu, code=5)["gpu.onnxruntime"]["hint"]


def test_only_a_standard_module_that_the_framework_breaks_is_a_failure(box, site):
    write(site / "paddle/__init__.py", FAKE_PADDLE + "sys.modules['_sqlite3'] = None")
    assert "sqlite3 fails once paddle is imported" in box.checks(code=5)["cpu.paddle"]["detail"]
    write(site / "never.pth", "import sys; sys.modules['_sqlite3'] = None")
    assert box.checks()["cpu.paddle"]["status"] == "pass"


def test_init_says_which_frameworks_it_has_no_versions_for(box):
    said = box.envpack("init", "--framework", "torch,jax", code=4).stderr
    assert "no versions of these that go together" in said and not (box / "manifest.yaml").exists()
    assert "--framework torch gives PyTorch" in said and "--framework jax gives JAX" in said
    old_cpu = write(box / "server.json", '{"glibc": "2.28", "cpu_features": ["sse2"]}')
    assert "hint: try --framework torch\n" in box.envpack("init", "--target-host", old_cpu, code=4).stderr
