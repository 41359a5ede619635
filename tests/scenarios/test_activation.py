"""bin/activate and `run` give the environment to its programs, and leave the host's alone."""

import os
import re
import shutil

import pytest
from support.packages import File, compile_c, library, tar_bytes, write

SHELLS = {"dash": "", "bash": "", "zsh": "", "fish": ".fish", "tcsh": ".csh"}
AWKWARD = "$(touch x) `touch x` 'one' \"two\" \\ !! ; * @NAME@ 值\nsecond line"


def variables_after(box, shell, steps, **env):
    """The variables after each step, of which "activate" is one."""
    source = "source" if SHELLS[shell] else "."
    activate = f"{source} link/bin/activate{SHELLS[shell]}"
    script = "".join(
        f"{activate if step == 'activate' else step}\n/usr/bin/env -0 > {i}.env\n"
        for i, step in enumerate(steps)
    )
    done = box.run(shell, write(box / "script", script), env=env)
    assert done.stderr == ""
    found = [
        dict(pair.split("=", 1) for pair in (box / f"{i}.env").read_text().split("\0")[:-1])
        for i in range(len(steps))
    ]
    return [{name: value for name, value in one.items() if name != "_"} for one in found]


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("inherited", [None, "/opt/cuda/lib"])
def test_deactivate_restores_the_shell_even_after_two_activations(box, shell, inherited):
    files = {"etc/conda/env_vars.d/a.json": '{"FROM_PACKAGE": "yes", "TEXT": "beaten"}'}
    files["etc/conda/activate.d/a.sh"] = "export SOURCED=sh"
    files["etc/conda/deactivate.d/a.sh"] = "unset SOURCED"
    box.channel.add("tool", files=files)
    bundle = box.build(
        conda=["tool"], env={"TEXT": AWKWARD, "HF_HOME": "{prefix}/hf", "PATH": "{prefix}/more"}
    )
    prefix = box.install(bundle, box / "a $b 'c' \"d\" !e `f`")
    (box / "link").symlink_to(prefix)

    steps = ["true", "activate", "activate", "deactivate"]
    before, once, twice, after = variables_after(
        box, shell, steps, LD_LIBRARY_PATH=inherited, PYTHONHOME="/module"
    )

    assert once["LD_LIBRARY_PATH"] == ":".join(filter(None, [f"{prefix}/lib/envpack", inherited]))
    assert once["PATH"] == f"{prefix}/more:{prefix}/bin:{before['PATH']}"
    assert (once["TEXT"], once["HF_HOME"], once["FROM_PACKAGE"]) == (AWKWARD, f"{prefix}/hf", "yes")
    assert "PYTHONHOME" not in once and once["PYTHONNOUSERSITE"] == "1"
    assert once.get("SOURCED") == (None if SHELLS[shell] else "sh")
    assert twice == once and after == before
    assert not (box / "x").exists()


def test_run_gives_the_childs_output_and_status(box):
    box.channel.add("tool", files={"etc/conda/activate.d/a.sh": "echo noise; export SOURCED=yes"})
    prefix = box.deploy(conda=["tool"], env={"TEXT": AWKWARD})
    assert (
        box.inside("sh", "-c", 'printf "%s|" "$TEXT" "$SOURCED" "$@"; exit 7', "-", "--json", code=7)
        == f"{AWKWARD}|yes|--json|"
    )
    full = box.offline("run", "-p", prefix, "--full-library-path", "--", "printenv", "LD_LIBRARY_PATH").stdout
    assert full == f"{prefix}/lib:{prefix}/lib/envpack\n"


def test_the_hosts_programs_load_the_same_libraries(pybox):
    crypto = library(pybox / "c", "libcrypto.so.3")
    user = library(pybox / "c", "libuser.so.1", "", crypto, "-Wl,--enable-new-dtags,-rpath,/nowhere")
    files = {f"opt/{one.name}": one.read_bytes() for one in (crypto, user)}
    pybox.deploy(
        archives=[{"name": "own", "path": write(pybox / "own.tar", tar_bytes(files)), "into": "own"}]
    )
    for program in map(shutil.which, ("ssh", "curl", "git")):
        outputs = pybox.run("ldd", program).stdout.strip(), pybox.inside("ldd", program)
        assert len({re.sub(r"\(0x\w+\)", "", output) for output in outputs}) == 1


def test_an_inherited_pythonhome_is_cleared_and_pythonpath_is_named(pybox):
    pybox.index.add("mine")
    pybox.deploy(pip=["mine"], check={"imports": ["mine"]})
    foreign = write(pybox / "module/mine.py", "").parent
    assert pybox.python("import sys; print(sys.prefix)", env={"PYTHONHOME": "/usr"}) == str(pybox.prefix)

    checks = pybox.checks(env={"PYTHONHOME": "/usr", "PYTHONPATH": foreign})

    assert checks["python"]["status"] == "pass"
    assert (
        checks["import.mine"]["status"] == "warn" and f"{foreign}/mine.py" in checks["import.mine"]["detail"]
    )


OPENER = """
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char** words) {
    void* library = dlopen(words[1], RTLD_NOW);
    return library ? printf("%d", ((int (*)(void))dlsym(library, "value"))()) < 0 : puts(dlerror());
}
"""


def test_an_unversioned_name_finds_the_bundled_library_and_its_own_needs(box):
    part = library(box / "c", "libpart.so.1", "int part(void) { return 42; }")
    source = "int part(void); int value(void) { return part(); }"
    foo = library(box / "c", "libfoo.so.8", source, part, "-Wl,--enable-new-dtags,-rpath,$ORIGIN")
    library(box / "host", "libfoo.so", "int value(void) { return 1; }")
    archive = write(
        box / "foo.tar.gz",
        tar_bytes({f"foo/lib64/{one.name}": one.read_bytes() for one in (foo, part)}, "gz"),
    )
    box.deploy(archives=[{"name": "foo", "path": archive}])
    assert (
        box.inside(compile_c(box / "opener", OPENER), "libfoo.so", env={"LD_LIBRARY_PATH": box / "host"})
        == "42"
    )


@pytest.mark.parametrize(("name", "public"), [("libcudart.so.11.0", True), ("libgomp.so.1", False)])
def test_a_library_in_lib_reaches_a_module_whose_runpath_misses_it(box, name, public):
    needed = library(box / "c", name, "int part(void) { return 7; }")
    source = "int part(void); int value(void) { return part(); }"
    module = library(box / "c", "core.so", source, needed, "-Wl,--enable-new-dtags,-rpath,$ORIGIN")
    box.channel.add(
        "toolkit", files={f"lib/{name}": needed.read_bytes(), "lib/framework/core.so": module.read_bytes()}
    )
    prefix = box.deploy(conda=["toolkit"])
    assert box.inside(compile_c(box / "opener", OPENER), prefix / "lib/framework/core.so") == "7"
    assert (name in os.listdir(prefix / "lib/envpack")) == public  # the host's programs use libgomp too


def test_stubs_and_driver_libraries_never_reach_the_library_path(box):
    files = {
        name: library(box / "c", name.split("/")[-1]).read_bytes()
        for name in ("lib/stubs/libcufft.so", "lib/libnccl.so.2")
    }
    files["lib/stubs/libcuda.so"] = File(library(box / "c", "libcuda.so.1").read_bytes())
    box.channel.add("toolkit", files=files)
    folder = box.deploy(conda=["toolkit"]) / "lib/envpack"
    assert sorted(os.listdir(folder)) == ["libcuda.so", "libnccl.so"]
    assert "[libcuda.so.1]" in box.run("readelf", "-dD", folder / "libcuda.so").stdout
