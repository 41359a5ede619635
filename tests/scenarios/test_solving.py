"""What is chosen, and how a wrong request is explained."""

import pytest
from support.packages import write

SITE = "lib/python3.11/site-packages"


def test_what_conda_provides_is_not_installed_again(pybox):
    pybox.channel.add_python_package("foo", "1.5")
    pybox.index.add("foo", "2.0")
    pybox.index.add("app", requires=["foo>=1"])
    prefix = pybox.deploy(conda=["foo"], pip=["app"])
    assert [path.name for path in (prefix / SITE).glob("foo-*")] == ["foo-1.5.dist-info"]


def test_a_wheel_that_needs_another_version_than_condas_is_a_conflict(pybox):
    pybox.channel.add_python_package("foo", "1.0")
    pybox.index.add("foo", "2.0")
    pybox.index.add("app", requires=["foo>=2"])
    message = pybox.refusal(2, conda=["foo"], pip=["app"])
    assert "foo>=2" in message and "app" in message and "foo 1.0 comes from the conda package foo" in message
    assert not (pybox / "demo.lock").exists()


def test_a_frozen_list_may_pin_pip_itself(pybox):
    for name in ("pip", "setuptools", "wheel", "packaging"):
        pybox.index.add(name, "0.1")
    pybox.manifest(pip=["setuptools==0.1"])
    pins = pybox.pins()
    assert pins["setuptools"] == pins["pip"] == "0.1"


def test_two_owners_of_a_path_are_named_and_the_same_one_wins(pybox):
    for name in ("paddlepaddle", "paddlepaddle-gpu"):
        pybox.index.add(name, files={"paddle/__init__.py": f"print('{name}')", "paddle/same.py": ""})
    for order in (1, -1):
        (pybox / "demo.lock").unlink(missing_ok=True)
        pybox.deploy(pip=["paddlepaddle", "paddlepaddle-gpu"][::order])
        assert (
            "paddlepaddle 1.0 and paddlepaddle-gpu 1.0 have different files at 1 path" in pybox.built.stderr
        )
        assert "keep only paddlepaddle-gpu" in pybox.built.stderr
        assert pybox.python("import paddle") == "paddlepaddle-gpu"


def test_of_two_conda_packages_with_one_path_the_dependent_wins(box):
    box.channel.add("z-base", files={"etc/x": "base", "etc/y": "a file"})
    box.channel.add("app", files={"etc/x": "app", "etc/y/z": "a folder"}, depends=["z-base"])
    prefix = box.deploy(conda=["app"])
    assert (prefix / "etc/x").read_text() == "app" and (prefix / "etc/y/z").exists()
    assert "z-base 1.0 and app 1.0" in box.built.stderr


@pytest.mark.parametrize(("glibc", "expected"), [("2.17", "1.0"), ("2.28", "2.0"), ("2.39", "3.0")])
def test_the_targets_glibc_decides_the_solve_and_the_builders_does_not(pybox, glibc, expected):
    for version, minor in (("1.0", 17), ("2.0", 28), ("3.0", 39)):
        pybox.channel.add("native", version, depends=[f"__glibc >=2.{minor}"])
        pybox.index.add("fast", version, tag=f"cp311-cp311-manylinux_2_{minor}_x86_64")
        pybox.index.add_sdist("fast", version)  # an older wheel beats compiling a newer release
    pybox.manifest(conda=["native"], pip=["fast"], target={"glibc": glibc})
    pins = pybox.pins()
    assert pins["native"] == pins["fast"] == expected


def test_markers_follow_the_targets_python_even_if_it_cannot_run_here(box):
    box.channel.add("python", "3.8.20", files={"bin/python": "not a program"})
    markers = [
        "old; python_version < '3.9'",
        "new; python_version >= '3.9'",
        "arm; platform_machine == 'aarch64'",
    ]
    box.index.add("app", requires=markers)
    box.index.add("old", tag="cp38-cp38-manylinux1_x86_64")
    box.index.add("old", tag="cp311-cp311-manylinux1_x86_64")
    box.build(python="3.8", pip=["app"])
    files = {one["name"]: one["file"] for one in box.json("lock", "demo.yaml")["packages"]}
    assert files.keys() == {"python", "app", "old"} and "cp38" in files["old"]
    assert "cannot run the target's Python" in box.built.stderr


def test_a_gpu_target_gets_the_cuda_build_or_a_warning(box):
    box.channel.add("pytorch", "1.0", build="cuda102_0", depends=["__cuda >=10.2"])
    box.channel.add("pytorch", "1.1", build="cuda120_0", depends=["__cuda >=12"])
    box.manifest(conda=["pytorch"], target={"driver": "440.33"})
    assert box.pins() == {"pytorch": "1.0"}

    box.channel.add("pytorch", "2.0", build="cpu_0")
    warning = box.json("lock", "demo.yaml", "--upgrade")["warnings"][0]
    assert "CPU build of pytorch 2.0" in warning["message"] and "pytorch=*=*cuda*" in warning["hint"]
    box.manifest(conda=["pytorch=*=*cuda*"], target={"driver": "440.33"})
    assert box.pins() == {"pytorch": "1.0"}


def test_both_chains_are_shown_and_an_override_settles_them(pybox):
    for name, version in (("torch", "2.21"), ("paddlepaddle-gpu", "2.25")):
        pybox.index.add("nvidia-nccl-cu12", version)
        pybox.index.add(name, requires=[f"nvidia-nccl-cu12=={version}; platform_machine == 'x86_64'"])
    packages = ["torch", "paddlepaddle-gpu"]
    message = pybox.refusal(2, pip=packages)
    assert all(part in message for part in (*packages, "nvidia-nccl-cu12==2.21", "nvidia-nccl-cu12==2.25"))
    assert 'overrides: ["nvidia-nccl-cu12==2.2' in message

    pybox.manifest(pip={"packages": packages, "overrides": ["nvidia-nccl-cu12==2.25"]})
    assert pybox.pins()["nvidia-nccl-cu12"] == "2.25"
    assert "overrides:\n        - nvidia-nccl-cu12==2.25" in (pybox / "demo.lock").read_text()


def test_a_conda_conflict_shows_both_chains(box):
    for name, version in (("left", "1"), ("right", "2")):
        box.channel.add("shared", version)
        box.channel.add(name, depends=[f"shared {version}.*"])
    message = box.refusal(2, conda=["left", "right"])
    assert all(part in message for part in ("left", "right", "shared =1", "shared =2", "hint:"))


@pytest.mark.parametrize(
    ("package", "hint"),
    [
        ("yaml", "PyYAML"),
        ("Levenshtein", "python-Levenshtein"),
        ("protobuf==3.20.x", "protobuf==3.20.*"),
        ("paddle", "unrelated"),
    ],
)
def test_common_mistakes_get_a_hint(pybox, package, hint):
    message = pybox.refusal(2, pip=[package])
    assert hint in message and "demo.yaml:" in message


@pytest.mark.parametrize(
    ("package", "warning"), [("paddle", "unrelated to PaddlePaddle"), ("paddlenlp", "needs Paddle")]
)
def test_a_solution_that_will_disappoint_gets_a_warning(pybox, package, warning):
    pybox.index.add(package)
    assert warning in pybox.envpack("lock", pybox.manifest(pip=[package])).stderr


def test_channels_are_in_priority_order_and_one_can_be_named(box):
    second = type(box.channel)(box / "second")
    box.channel.add("a", "1.0"), box.channel.add("b", "1.0"), second.add("a", "2.0"), second.add("b", "2.0")
    box.manifest(conda={"channels": ["channel", "./second"], "packages": ["a", "second::b"]})
    assert box.pins() == {"a": "1.0", "b": "2.0"}


@pytest.mark.parametrize(
    ("text", "line", "part"),
    [
        ("name: x\nconda:\n  pakages: [a]\n", 3, "did you mean 'packages'"),
        ("name: x\npython: 3.8\n\npython: 3.9\n", 4, "'python' is repeated"),
        ("name: x\npython: 3.8\nPython: 3.9\n", 3, "repeated"),
        ("name: x\ntarget:\n  platform: osx-64\n", 3, "osx-64 is not supported"),
        ("name: x\ntarget:\n  gpus: [T4]\n", 3, "compute capabilities"),
        ("name: x\ntarget: {driver: 11.4}\n", 2, "driver_cuda"),
        ("name: ../x\npython: 3.8\n", 1, "cannot be a name"),
        ("python: 3.8\n", 1, "'name' is missing"),
        ("name: x\n", 1, "asks for nothing"),
        ("name: x\nexclude:\n  - **/*.a\n", 3, "needs quotes"),
        ("name: x\nenv:\n  A: {prefix}\n", 3, "needs quotes"),
        ("name: x\nenv:\n  A;B: c\n", 3, "variable's name"),
        ("name: x\nfiles:\n  - {path: ., into: ../up}\n", 3, "outside the prefix"),
        ("name: x\nfiles:\n  - {path: absent}\n", 3, "no file or folder"),
        ("name: x\narchives:\n  - {name: a, path: a.tar, sha256: 12}\n", 3, "not a SHA-256"),
        ("name: x\nconda: [numpy]\n", 2, "packages:"),
        ("name: x\npip:\n  packages:\n    - numpy=1.26\n", 4, "numpy==1.26"),
    ],
)
def test_a_wrong_manifest_is_exit_2_with_file_and_line(box, text, line, part):
    message = box.envpack("build", write(box / "m.yaml", text).name, code=2).stderr
    assert f"m.yaml:{line}: " in message and part in message
    assert not (box / "bundles").exists() and not (box / "m.lock").exists()


def test_a_long_conflict_is_cut_short_and_only_what_is_absent_gets_a_hint(box):
    for number in range(15):
        box.channel.add("base", str(number))
        box.channel.add("audio", str(number), depends=[f"part{number}"])
        box.channel.add(f"part{number}", depends=[f"base {number}"])
    box.channel.add("base", "99")
    keys = {"conda": ["base=99", "audio", "paddlepaddle-gpu=2.2.1"]}
    message = box.refusal(2, **keys)
    assert "--verbose shows" in message and "part7" not in message and "part7" in box.refusal(2, "-v", **keys)
    assert message.count("hint:") == 1 and "Paddle's own channel" in message


def test_pip_hints_for_a_makers_own_build_and_for_no_python(pybox):
    pybox.index.add("paddlepaddle-gpu", "2.3.2")
    message = pybox.refusal(2, pip=["paddlepaddle-gpu==2.3.2.post111"])
    assert "pip.find_links" in message and message.count("error:") == 1
    pybox.index.add("old", tag="cp38-cp38-manylinux1_x86_64")
    del pybox.defaults["python"]
    assert "--python" in pybox.refusal(2, pip=["old"])
