"""The audit tells which driver a bundle needs from its bytes, and knows what cuda-compat changes."""

import json
import shutil

import pytest
from support.elf import cuda_library, with_compat_note
from support.packages import File, library, tar_bytes, write
from support.sandbox import BUILD, OFFLINE

FAKE_LIBCUDA = BUILD / "tests/driver/libcuda.so.1"
FAKE_DRIVER = {"LD_LIBRARY_PATH": FAKE_LIBCUDA.parent}


def archive(box, name, files):
    return [{"name": name, "urls": [str(write(box / f"{name}.tar", tar_bytes(files)))]}]


def nccl(box, version=None, code="sm_70 sm_80"):
    source = f'const char banner[] = "NCCL version {version}";' if version else ""
    return cuda_library(box / "c", "libnccl.so.2", code, source=source)


@pytest.mark.parametrize(
    ("name", "code", "banner", "cuda"),
    [
        ("libnccl.so.2", "sm_80 ptx_120:9.0", None, "13.0"),
        ("libcudnn_ops.so.9", "sm_80 ptx_121:9.1", None, "13.1"),
        ("libcudnn_ops.so.9", "sm_80 sm_100", None, "12"),
        ("libnccl.so.2", "sm_80", "2.21.5+cuda12.4", "12.4"),
        ("libnccl.so.2", "sm_80 ptx_90:7.8", "2.21.5+cuda11.8", None),
    ],
)
def test_a_library_with_a_static_runtime_tells_its_cuda(box, name, code, banner, cuda):
    data = nccl(box, banner, code) if banner else cuda_library(box / "c", name, code)
    keys = {"archives": archive(box, "vendor", {f"top/lib/{name}": data}), "target": {"driver": "455.23"}}
    if cuda:
        assert f"vendor is for CUDA {cuda}, and driver 455.23 runs CUDA up to 11.1" in box.refusal(4, **keys)
    else:
        box.build(**keys)
        assert "warning" not in box.built.stderr


def test_condas_cuda_version_counts_only_with_a_gpu_library(box):
    box.channel.add("cuda-version", "13.0")
    box.channel.add("nccl", "2.22", {"lib/libnccl.so.2": nccl(box)}, depends=["cuda-version"])
    box.channel.add("transport", depends=["cuda-version"])
    box.install(box.build(conda=["nccl"]), code=4, env=FAKE_DRIVER | {"FAKE_CUDA": 11010, "FAKE_GPUS": 80})
    assert "nccl 2.22 is for CUDA 13.0" in box.installed.stderr
    box.build(conda=["transport"], target={"driver": "455"})
    assert "warning" not in box.built.stderr


def test_other_gpu_code_only_warns_and_by_its_oldest_build(box):
    new, old = (cuda_library(box / "c", "libops.so", f"sm_80 ptx_80:{isa}") for isa in ("9.0", "7.8"))
    box.channel.add("both", files={"lib/libops13.so": new, "lib/libops11.so": old})
    box.channel.add("newest", files={"lib/libnew.so": new})
    box.build(conda=["both", "newest"], target={"driver": "470"})
    assert "warning: newest 1.0 is for CUDA 13.0" in box.built.stderr and "both" not in box.built.stderr


def test_an_nccl_that_needs_a_newer_driver_is_passed_over_or_refused(box):
    for version in ("2.22.3.1", "2.27.3.1"):
        box.channel.add("nccl", version, {"lib/libnccl.so.2": nccl(box)})
    box.channel.add("trainer", depends=["nccl"])
    for driver, version in (("460.27.03", "2.27.3.1"), ("455.23", "2.22.3.1")):  # the old pin gives way
        box.manifest(conda=["trainer"], target={"driver": driver})
        assert box.pins()["nccl"] == version

    message = box.refusal(4, conda=["nccl=2.27"], target={"driver": "455.23"})
    assert all(part in message for part in ("calls cudaMemPoolCreate", '"nccl<2.23"', "driver to 460"))
    assert box.json("inspect", box.build(conda=["nccl=2.27"]))["requirements"]["driver"] == "460"
    archives = archive(box, "rpm", {"usr/lib64/libnccl.so.2": nccl(box, "2.23.4+cuda11.8")})
    assert "nccl 2.23.4 of rpm calls" in box.refusal(4, archives=archives, target={"driver": "450.80.02"})


def test_a_cuda_that_is_newer_than_any_known_driver(box):
    box.channel.add(
        "runtime", files={"lib/libcudart.so.14.0": library(box / "c", "libcudart.so.14").read_bytes()}
    )
    for target in ({"driver_cuda": "13.2"}, {"driver": "595.45.04"}):
        assert "update the driver to one for CUDA 14.0" in box.refusal(4, conda=["runtime"], target=target)
    box.build(conda=["runtime"], target={"driver": "700.10"})
    assert "does not know whether driver 700.10 runs that" in box.built.stderr
    needs = box.json("inspect", box.build(conda=["runtime"], target={"driver_cuda": "14.0"}))["requirements"]
    assert "warning" not in box.built.stderr and (needs["cuda"], needs["driver"]) == ("14.0", None)


def test_a_small_extension_is_named_and_a_library_with_no_kernel_is_not(box):
    kernel, nothing = b"\177ELF\0.text.add\0\0", b"\177ELF\0.nv.info\0\0\0"
    files = {
        "lib/libone.so": cuda_library(box / "c", "libone.so", "sm_75", payload=kernel),
        "lib/libtwo.so": cuda_library(box / "c", "libtwo.so", "sm_75", "sm_75"),
        "lib/libempty.so": cuda_library(box / "c", "libempty.so", "sm_75", payload=nothing),
        "lib/libcufft.so.12": cuda_library(box / "c", "libcufft.so.12", "sm_75"),
        "lib/libcudnn_ops.so.9": cuda_library(box / "c", "libcudnn_ops.so.9", "ptx_70:7.0"),
    }
    box.channel.add("ops", files=files)
    box.build(conda=["ops"], target={"gpus": ["8.0"]})
    assert (
        "no code for compute capability 8.0 in libone.so of ops 1.0, libtwo.so of ops 1.0\n"
        in box.built.stderr
    )


@pytest.mark.parametrize(("name", "exit"), [("libops.so", 0), ("libcudnn_ops.so.9", 4)])
def test_ptx_that_is_too_new_names_the_driver_that_compiles_it(box, name, exit):
    box.channel.add("ops", files={f"lib/{name}": cuda_library(box / "c", name, "sm_80 ptx_80:8.4")})
    manifest = box.manifest(conda=["ops"], target={"driver": "535", "gpus": ["9.0"]})
    message = box.envpack("build", manifest, code=exit).stderr
    assert (
        "only PTX" in message and "update the driver to 550 or later, which can compile that PTX" in message
    )
    assert '"cuda-compat>=12.4"' in message


def add_cuda_13_and_compat(box):
    """As on conda-forge, whose cuda-compat has no activation script."""
    runtime = library(box / "c", "libcudart.so.13").read_bytes()
    box.channel.add("runtime", "13.0", {"lib/libcudart.so.13": runtime}, constrains=["__cuda >=13"])
    for cuda, driver, branches in (("13.1", "590.48.01", (535, 550, 590)), ("13.2", "595.45.04", (535, 595))):
        files = {
            f"cuda-compat/libcuda.so.{driver}": with_compat_note(box / "c", FAKE_LIBCUDA, cuda, *branches),
            "cuda-compat/libcuda.so.1": File(link=f"libcuda.so.{driver}"),
        }
        box.channel.add("cuda-compat-impl", driver, files)
        box.channel.add("cuda-compat", f"{cuda}.0", depends=[f"cuda-compat-impl {driver}"])


def test_cuda_compat_is_offered_chosen_for_the_driver_and_accepted(box):
    add_cuda_13_and_compat(box)
    target = {"driver": "550.54.15"}
    assert 'add "cuda-compat>=13" to conda.packages' in box.refusal(4, conda=["runtime"], target=target)
    archives = archive(box, "nccl", {"lib/libnccl.so.2": nccl(box, "2.28.9+cuda13.0")})
    assert 'add "cuda-compat>=13" to conda.packages' in box.refusal(4, archives=archives, target=target)
    assert "none is known to give" in box.refusal(4, archives=archives, target={"driver": "470"})

    bundle = box.build(conda=["runtime", "cuda-compat"], target=target)
    assert "warning" not in box.built.stderr
    assert box.json("inspect", bundle)["requirements"]["cuda_compat"] == {
        "cuda": "13.1",
        "driver_branches": ["535", "550"],
    }
    message = box.refusal(4, conda=["runtime", "cuda-compat=13.2"], target=target)
    assert "for CUDA 13.2, works only on the driver branches 535, 595" in message


def test_cuda_compat_comes_before_the_hosts_driver_wherever_it_is_accepted(box):
    add_cuda_13_and_compat(box)
    bundle = box.build(conda=["runtime", "cuda-compat"])
    box.install(bundle, code=4, env=FAKE_DRIVER | {"FAKE_CUDA": 12040})
    box.install(bundle, env=FAKE_DRIVER | {"FAKE_CUDA": 12020})
    compat, links = box.prefix / "cuda-compat", box.prefix / "lib/envpack"
    assert f"{compat}/libcuda.so.595.45.04" in json.dumps(box.checks(env=FAKE_DRIVER)["gpu.driver"])

    def first_folder(driver, model):
        script = (
            "mount -t tmpfs none /sys/module && mount -t tmpfs none /proc/driver && "
            "mkdir -p /sys/module/nvidia /proc/driver/nvidia/gpus/0 && "
            f"echo {driver} > /sys/module/nvidia/version && "
            f"echo Model: {model} > /proc/driver/nvidia/gpus/0/information && "
            '"$0" run --prefix env -- printenv LD_LIBRARY_PATH'
        )
        return box.run("unshare", "-rm", "sh", "-c", script, OFFLINE).stdout.strip().split(":")[0]

    assert first_folder("535.183.06", "NVIDIA A100") == str(compat)
    for host in (
        ("550.54.15", "A100"),
        ("595.45.04", "A100"),
        ("610.1", "A100"),
        ("535.183.06", "GeForce RTX"),
    ):
        assert first_folder(*host) == str(links)

    show = "printenv LD_LIBRARY_PATH"
    for shell, script in (
        ("sh", ". env/bin/activate"),
        ("fish", "source env/bin/activate.fish"),
        ("tcsh", "source env/bin/activate.csh"),
    ):
        if shutil.which(shell):
            done = box.run(
                shell,
                write(box / "script", f"{script}\n{show}\ndeactivate\n{show}\n"),
                env={"LD_LIBRARY_PATH": "/x"},
            )
            assert done.stdout.split() == [f"{compat}:{links}:/x", "/x"], shell


def test_cuda_compat_from_a_system_package_is_used_too(box):
    libcuda = library(box / "c", "libcuda.so.1").read_bytes()
    archives = archive(box, "compat", {"usr/local/cuda-12.4/compat/libcuda.so.550.54.15": libcuda})
    archives += archive(box, "nccl", {"lib/libnccl.so.2": nccl(box, "2.21.5+cuda12.4")})
    bundle = box.build(archives=archives, target={"driver": "470.82.01"})
    assert "warning" not in box.built.stderr
    box.install(bundle, None, "--no-check")
    assert (box.prefix / "cuda-compat/libcuda.so.1").read_bytes() == libcuda
    assert box.inside("printenv", "LD_LIBRARY_PATH").startswith(f"{box.prefix}/cuda-compat:")
