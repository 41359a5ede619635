"""The compilers that source packages get, and what is made of their output."""

import json
import re
import shutil

import pytest
from support import real
from support.packages import Channel, library, write
from support.sandbox import OFFLINE
from support.sources import add_compilers, nvcc, path_without_compilers, program, scripted

WHICH_COMPILER = "facts['cc'] = sh('${CC:-cc} -dumpversion')"
GPU_TARGET = {"glibc": "2.17", "driver": "570.0", "gpus": ["8.6", "9.0"]}


def facts(box):
    return eval(box.python("import source; print(source.facts)"))


def build_pins(box):
    section = (box / "demo.lock").read_text().partition("build_conda:")[2]
    return dict(re.findall(r'name: (\S+)\n +version: "?([^"\n]+)', section))


def add_torch(box, cuda):
    files = {"torch/__init__.py": "", "torch/version.py": f"cuda = '{cuda}'\n"}
    box.index.add("torch", "2.0", files=files)


def deploy_unchecked(box, **keys):
    box.install(box.build(**keys), None, "--no-check")


def test_lock_pins_the_compilers_for_the_targets_glibc_and_fetches_none(pybox, serve):
    add_compilers(pybox.channel)
    server = serve(pybox.channel.folder)
    pybox.channels[0] = server.url
    pybox.index.add_sdist("plain", files=scripted("plain", files={"examples/demo.c": ""}))
    pybox.index.add_sdist("source", files=scripted("source", WHICH_COMPILER))

    pybox.build(pip=["plain"])
    assert build_pins(pybox) == {}
    pybox.envpack("lock", pybox.manifest(pip=["source"]))
    assert build_pins(pybox) == {
        "gcc_impl_linux-64": "12.4.0",
        "gxx_impl_linux-64": "12.4.0",
        "sysroot_linux-64": "2.17",
    }
    assert not server.asked(".conda")

    pybox.install(pybox.build("--locked", pip=["source"]))
    assert facts(pybox) == {"cc": "12.4.0"} and not list(pybox.prefix.glob("bin/*gcc"))


def test_a_pin_of_the_environment_does_not_bring_an_older_gcc(pybox):
    add_compilers(pybox.channel, versions=["7.5.0"])
    for version in ("1.0", "2.0"):
        pybox.channel.add("libsqueeze", version)
    for package in ("gcc", "gxx"):
        pybox.channel.add(f"{package}_impl_linux-64", "12.4.0", depends=["libsqueeze >=2"])
    pybox.index.add_sdist("source", files=scripted("source", WHICH_COMPILER))
    pybox.envpack("lock", pybox.manifest(conda=["libsqueeze=1"], pip=["source"]))
    assert build_pins(pybox)["gcc_impl_linux-64"] == "12.4.0"


def test_pythons_own_flags_survive_a_blank_in_the_caches_path(pybox):
    code = "import shlex, sysconfig; facts['flags'] = shlex.split(sysconfig.get_config_var('CFLAGS'))"
    pybox.index.add_sdist("source", files=scripted("source", code))
    pybox.deploy(pip=["source"], under={"ENVPACK_CACHE_DIR": pybox / "my cache"})
    flags = facts(pybox)["flags"]
    assert flags[flags.index("-isystem") + 1].endswith("/include")


def test_the_manifest_may_choose_another_gcc(pybox):
    add_compilers(pybox.channel)
    pybox.index.add_sdist("source", files=scripted("source", WHICH_COMPILER))
    pybox.envpack(
        "lock", pybox.manifest(pip={"packages": ["source"], "build": {"conda": ["gcc_impl_linux-64=15"]}})
    )
    assert build_pins(pybox)["gxx_impl_linux-64"] == "15.1.0"


@pytest.mark.slow
def test_cc_wins_and_a_change_of_it_builds_again(pybox):
    add_compilers(pybox.channel)
    pybox.index.add_sdist("source", files=scripted("source", WHICH_COMPILER))

    def compiler_used(name, says):
        own = write(pybox / name, f"#!/bin/sh\necho {says}\n")
        own.chmod(0o755)
        pybox.deploy(pip=["source"], under={"CC": own})
        return facts(pybox)["cc"]

    assert compiler_used("one", "first") == "first"
    assert compiler_used("one", "first") == "first" and "Buil" not in pybox.built.stderr
    assert compiler_used("two", "second") == "second"
    assert compiler_used("two", "updated") == "updated"


def test_without_a_compiler_in_the_channels_the_builders_is_used_with_a_warning(pybox):
    pybox.index.add_sdist("source", files=scripted("source", WHICH_COMPILER))
    pybox.deploy(pip=["source"])
    assert "no conda channel has a compiler for glibc 2.17" in pybox.built.stderr
    assert facts(pybox) == {"cc": pybox.run("cc", "-dumpversion").stdout.strip()}


LINKING = r"""
sh("$CC -shared -fPIC -nostdlib native.c -o native.so $LDFLAGS -Wl,-rpath,$PWD/build,-rpath,/opt/kept -lshipped -ltool")
files["deep/native.so"] = open("native.so", "rb").read()
files["source-1.0.data/scripts/script"] = "#!%s\nprint('ran')\n" % sys.executable
files["deep/settings.txt"] = os.getcwd()
"""


def test_a_library_links_with_the_environment_and_names_no_folder_of_the_build(pybox):
    add_compilers(pybox.channel)
    for name, value in (("shipped", 40), ("tool", 2), ("unused", 0)):
        code = library(pybox / "c", f"lib{name}.so.1", f"int {name}(void) {{ return {value}; }}").read_bytes()
        pybox.channel.add(f"lib{name}", files={f"lib/lib{name}.so.1": code})
        developers = {f"lib/lib{name}.so": code, f"include/{name}.h": f"int {name}(void);"}
        pybox.channel.add(name, files=developers, depends=[f"lib{name}"])
    native = "#include <shipped.h>\n#include <tool.h>\nint answer(void) { return shipped() + tool(); }"
    pybox.index.add_sdist("source", files=scripted("source", LINKING, files={"native.c": native}))

    pybox.deploy(conda=["shipped"], pip={"packages": ["source"], "build": {"conda": ["tool", "unused"]}})

    deep = pybox.prefix / "lib/python3.11/site-packages/deep"
    assert "[$ORIGIN/../../..:/opt/kept]" in pybox.run("readelf", "-d", deep / "native.so").stdout
    code = f"import ctypes; print(ctypes.CDLL('{deep}/native.so').answer())"
    assert pybox.run(pybox.prefix / "bin/python", "-c", code).stdout == "42\n"
    assert pybox.run(pybox.prefix / "bin/script").stdout == "ran\n"
    for file in (deep / "native.so", deep / "settings.txt", pybox.prefix / "bin/script"):
        assert bytes(pybox.cache) not in file.read_bytes()
    shipped = {file.name for file in pybox.prefix.glob("lib/lib[tu][on][ou]*")}
    assert shipped == {"libtool.so.1"}


def test_a_missing_header_is_shown_first_with_its_package(pybox):
    add_compilers(pybox.channel)
    build = "os.system('$CC -c native.c'); print('noise\\n' * 50); sys.exit('a command failed')"
    pybox.index.add_sdist(
        "source", files=scripted("source", build, files={"native.c": "#include <Eigen/Absent>"})
    )
    pybox.index.add_sdist(
        "lenient", files=scripted("lenient", build.partition(";")[0], files={"native.c": "#error old"})
    )
    shown = pybox.refusal(1, pip=["lenient", "source"])
    assert "lenient 1.0 has left out its native code" in shown
    assert "native.c:1:10: fatal error: Eigen/Absent" in shown and "add eigen to pip.build.conda" in shown


CUDA_BUILD = """
import torch
facts["nvcc"] = sh("$CUDA_HOME/bin/nvcc -gencode arch=compute_70,code=sm_70 -arch=sm_80 -c kernel.cu").split()
facts.update(cc=sh("cc -dumpversion"), gpus=os.environ["TORCH_CUDA_ARCH_LIST"], forced=os.getenv("FORCE_CUDA"))
"""


@pytest.fixture
def cudabox(pybox):
    add_compilers(pybox.channel)
    for version in ("12.1.105", "12.4.131", "12.8.93", "13.0.88"):
        pybox.channel.add("cuda-nvcc-impl", version, {"bin/nvcc": nvcc(version)})
    pybox.index.add_sdist("source", files=scripted("source", CUDA_BUILD, files={"kernel.cu": ""}))
    pybox.defaults["target"] = GPU_TARGET
    return pybox


def architectures(arguments):
    return re.findall(r"sm_(\w+)", " ".join(arguments))


def test_nvcc_is_that_of_the_frameworks_cuda_and_compiles_for_the_targets_gpus_only(cudabox):
    add_torch(cudabox, "12.6")
    deploy_unchecked(cudabox, pip=["source", "torch"], under={"TORCH_CUDA_ARCH_LIST": "7.0;7.5"})
    found = facts(cudabox)
    assert found["nvcc"][0] == "12.4.131" and architectures(found["nvcc"]) == ["86", "90"]
    assert (found["gpus"], found["forced"], found["cc"]) == ("8.6;9.0", "1", "12.4.0")

    cudabox.build(pip=["source", "torch"], target=GPU_TARGET | {"gpus": ["8.0"]})
    assert "Built source" in cudabox.built.stderr


def test_a_later_channel_has_the_nvcc_that_the_first_lacks(cudabox):
    first = Channel(cudabox / "first")
    first.add("cuda-nvcc-impl", "12.9.1")
    cudabox.channels.insert(0, str(first))
    add_torch(cudabox, "12.1")
    cudabox.solve(pip=["source", "torch"])
    assert build_pins(cudabox)["cuda-nvcc-impl"] == "12.1.105"


def test_optional_cuda_code_is_compiled_once_the_target_has_gpus(cudabox):
    build = "sh('cc -dumpversion'); facts[0] = os.getenv('CUDA_HOME') and sh('nvcc -c kernel.cu')"
    cudabox.index.add_sdist("source", files=scripted("source", build, files={"kernel.cu": ""}))
    cudabox.build(pip=["source"], target={"glibc": "2.17"})
    deploy_unchecked(cudabox, pip=["source"])
    assert facts(cudabox)[0].startswith("12.8.93") and architectures([facts(cudabox)[0]]) == ["86", "90"]


def test_cuda_sources_that_a_build_passes_over_get_a_warning(cudabox):
    build = "sh('cc -shared -nostdlib cpu.c -o cpu.so'); files['cpu.so'] = open('cpu.so', 'rb').read()"
    cudabox.index.add_sdist("source", files=scripted("source", build, files={"kernel.cu": "", "cpu.c": ""}))
    cudabox.build(pip=["source"])
    assert "source 1.0 has CUDA sources, and its build has compiled none" in cudabox.built.stderr


def test_an_old_cuda_needs_the_builders_own_nvcc(cudabox):
    add_torch(cudabox, "11.7")
    target = GPU_TARGET | {"gpus": ["8.9"]}
    shown = cudabox.refusal(1, pip=["source", "torch"], target=target)
    assert "it needs nvcc for CUDA 11.7" in shown and "set CUDA_HOME" in shown

    write(cudabox / "cuda/bin/nvcc", nvcc("11.7").content).chmod(0o755)
    deploy_unchecked(cudabox, pip=["source", "torch"], target=target, under={"CUDA_HOME": cudabox / "cuda"})
    found = facts(cudabox)
    assert (found["nvcc"][0], found["cc"]) == ("11.7", "11.4.0")
    assert architectures(found["nvcc"]) == ["80"]  # CUDA 11.7 is older than that GPU, which runs this code


def test_cuda_code_needs_the_targets_gpus_but_asking_for_nvccs_version_needs_nothing(cudabox):
    add_torch(cudabox, "12.4")
    cudabox.defaults["target"] = {"glibc": "2.17"}
    assert "set target.gpus" in cudabox.refusal(2, pip=["source", "torch"])

    build = "import torch; assert 'release 12.4,' in sh('$CUDA_HOME/bin/nvcc -V') and 'FORCE_CUDA' not in os.environ"
    cudabox.index.add_sdist("asker", files=scripted("asker", build, files={"kernel.cu": ""}))
    cudabox.build(pip=["asker", "torch"])
    assert build_pins(cudabox) == {}


def test_a_build_that_calls_cmake_gets_it_even_if_it_would_go_on_without(pybox):
    add_compilers(pybox.channel)
    pybox.channel.add("cmake", files={"bin/cmake": program("echo pinned")})
    pybox.index.add_sdist(
        "source", files=scripted("source", "facts['cmake'] = os.popen('cmake .').read().strip()")
    )
    pybox.deploy(pip=["source"])
    assert facts(pybox) == {"cmake": "pinned"}


ANNOY_AND_SCANDIR = """
import _scandir, annoy
index = annoy.AnnoyIndex(2, "euclidean")
for number in range(9):
    index.add_item(number, [number, 0])
index.build(2)
print(index.get_nns_by_vector([4.1, 0], 1), sorted(one.name for one in _scandir.scandir("/lib64"))[0])
"""


@pytest.mark.heavy
def test_real_c_and_cpp_build_with_no_compiler_and_run_on_glibc_2_17(box):
    keys = {
        "python": "3.7",  # this scandir's C code is for 3.8 at most, and this Python.h includes crypt.h
        "target": {"glibc": "2.17"},
        "pip": {"packages": ["annoy==1.17.3", "scandir==1.10.0"]},
    }
    manifest = write(box / "demo.yaml", json.dumps(box.defaults | keys))
    bare = {"PATH": path_without_compilers(box / "bin")}
    real.envpack("build", manifest, "--no-rehearse", "-o", box / "media/demo.tar.zst", variables=bare)
    shutil.copy(OFFLINE, box / "media")

    there = [*real.in_root(real.old_root(), box / "opt", box / "media"), "/media/envpack-offline"]
    box.run(*there, "install", "/media/demo.tar.zst", "-p", "/opt/env", "--no-sync")
    shown = box.run(*there, "run", "-p", "/opt/env", "--", "python", "-c", ANNOY_AND_SCANDIR).stdout
    assert shown.startswith("[4] ld-")
