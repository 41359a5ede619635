"""A solve takes the newest versions that suit the request and the server, and says why one is not the newest."""

import json

import pytest
from support.packages import Index, make_wheel, metadata, sha256

SITE = "lib/python3.11/site-packages"
LINUX = "cp311-cp311-manylinux_2_17_x86_64"


def with_condas_pip(box):
    box.channel.add_python_package("setuptools", "84.0")
    box.channel.add_python_package("pip", "25.0", depends=["setuptools"])


def test_the_setuptools_that_came_with_python_holds_no_wheel_back(solvebox):
    with_condas_pip(solvebox)
    for version in ("80.0", "84.0"):
        solvebox.index.add("setuptools", version)
    solvebox.index.add("engine", "0.8", requires=["setuptools"])
    solvebox.index.add("engine", "0.36", requires=["setuptools<81"])
    expected = {"engine": "0.36", "setuptools": "80.0", "pip": "25.0"}
    assert solvebox.solve(pip=["engine"]) == expected
    assert solvebox.kinds["setuptools"] == "wheel" and solvebox.held_back == {}

    solvebox.index.add("engine", "0.37")
    solvebox.index.add("other")
    solvebox.manifest(pip=["engine", "other"])
    assert solvebox.pins() == expected | {"other": "1.0", "python": "3.11.9"}


@pytest.mark.parametrize(("in_channel", "kind"), [(["1.16.0", "1.17.0"], "conda"), (["1.17.0"], "wheel")])
def test_a_conda_package_that_came_along_gives_way_to_a_pin(solvebox, in_channel, kind):
    for version in in_channel:
        solvebox.channel.add_python_package("six", version)
    solvebox.channel.add_python_package("dateutil", "2.9", depends=["six >=1.5"])
    solvebox.index.add("six", "1.16.0")
    assert solvebox.solve(conda=["dateutil"], pip=["six==1.16.0"]) == {"dateutil": "2.9", "six": "1.16.0"}
    assert solvebox.kinds["six"] == kind
    prefix = solvebox.install(solvebox.build(conda=["dateutil"], pip=["six==1.16.0"]), None, "--no-check")
    assert [path.name for path in (prefix / SITE).glob("six-*")] == ["six-1.16.0.dist-info"]


def test_what_a_requested_conda_package_needs_still_binds_and_is_named(solvebox):
    solvebox.channel.add_python_package("base", "1.0")
    solvebox.channel.add_python_package("solver", "1.0", depends=["base >=1,<2.0a0"])
    for version in ("1.0", "1.5", "2.0"):
        solvebox.index.add("base", version)
        solvebox.index.add("app", version, requires=[f"base>={version}"])
    assert solvebox.solve(conda=["solver"], pip=["app"]) == {"solver": "1.0", "app": "1.5", "base": "1.5"}
    assert "conda packages need base>=1,<2.0a0" in solvebox.held_back["app"]
    solvebox.solve(conda=["solver"], pip=["app==2.0"], code=2)
    assert "base 1.0 comes from the conda package base" in solvebox.solved.stderr


@pytest.mark.parametrize("needs_of_old", [[], ["base<2"]])
def test_conda_gives_up_nothing_for_a_wheel_that_cannot_be_had_anyway(solvebox, needs_of_old):
    for name in ("base", "other"):
        solvebox.channel.add_python_package(name, "1.0")
        solvebox.index.add(name, "1.0"), solvebox.index.add(name, "2.0")
    solvebox.channel.add_python_package("solver", "1.0", depends=["base", "other <2"])
    solvebox.index.add("app", "1.0", requires=needs_of_old)
    solvebox.index.add("app", "2.0", requires=["base>=2", "other>=2"])
    assert solvebox.solve(conda=["solver"], pip=["app"]) == dict.fromkeys(
        ["solver", "base", "other", "app"], "1.0"
    )
    assert solvebox.kinds["base"] == "conda"


def test_a_wheel_replaces_only_its_own_distribution(solvebox):
    solvebox.channel.add("libsix")
    solvebox.channel.add_python_package("six", "1.0", depends=["libsix"])
    second = {"site-packages/second-1.0.dist-info/METADATA": metadata("second", "1.0")}
    solvebox.channel.add_python_package("base", "1.0", files=second)
    solvebox.channel.add_python_package("solver", "1.0", depends=["base", "six"])
    solvebox.index.add("base", "2.0")
    own_six = make_wheel(solvebox.folder, "six", "1.0")
    assert solvebox.solve(conda=["solver"], pip=["base", own_six]).keys() == {
        "solver",
        "base",
        "six",
        "libsix",
    }
    assert (solvebox.kinds["base"], solvebox.kinds["six"]) == ("conda", "wheel")
    assert "base" in solvebox.held_back and "takes the place of conda's six 1.0" in solvebox.solved.stderr


def test_condas_version_stays_where_it_costs_nothing(solvebox):
    solvebox.channel.add_python_package("base", "1.0")
    solvebox.channel.add_python_package("private", "1.0")
    solvebox.channel.add_python_package("solver", "1.0", depends=["base", "private"])
    solvebox.index.add("base", "2.0")
    solvebox.index.add("app", requires=["base", "private"])
    assert solvebox.solve(conda=["solver"], pip=["app"])["base"] == "1.0"
    assert list(solvebox.held_back) == ["base"] and "conda" in solvebox.held_back["base"]


def test_each_request_that_is_not_the_newest_gets_one_line_with_its_reason(solvebox):
    for name in ("limited", "needed", "compiled", "newest"):
        solvebox.index.add(name, "1.0")
    for name in ("limited", "needed"):
        solvebox.index.add(name, "2.0")
    solvebox.index.add("strict", requires=["needed<2"])
    solvebox.index.add("compiled", "2.0", tag="cp311-cp311-manylinux_2_34_x86_64")
    solvebox.index.add_sdist("compiled", "2.0")
    solvebox.index.add("newest", "2.0rc1"), solvebox.index.add("newest", "3.0", yanked=True)
    solvebox.channel.add("tool", "1.0"), solvebox.channel.add("tool", "2.0", depends=["__glibc >=2.34"])
    solvebox.solve(conda=["tool"], pip=["limited<2", "needed", "strict", "compiled", "newest"])
    assert sorted(solvebox.held_back) == ["compiled", "limited", "needed", "tool"]
    for line in (
        "limited 1.0 (not 2.0): demo.yaml asks for that",
        "needed 1.0 (not 2.0): all versions of strict depend on needed<2\n",
        "compiled 1.0 (not 2.0): compiled 2.0 has no wheel for glibc 2.28, only for 2.34 or later",
        "tool 1.0 (not 2.0): tool 2.0 does not go with glibc 2.28",
    ):
        assert line in solvebox.solved.stderr

    solvebox.manifest(pip=["limited"])
    assert "limited 1.0 (not 2.0): the lock had this version" in solvebox.envpack("lock", "demo.yaml").stderr


@pytest.mark.parametrize(("glibc", "expected"), [("2.26", "1.17"), ("2.27", "1.18"), ("2.30", "1.20")])
def test_a_wheel_for_a_glibc_that_uv_has_no_name_for_is_taken(solvebox, glibc, expected):
    for version, minor in (("1.17", 17), ("1.18", 27), ("1.19", 28), ("1.20", 29), ("1.21", 31)):
        solvebox.index.add("runtime", version, tag=f"cp311-cp311-manylinux_2_{minor}_x86_64")
    assert solvebox.solve(pip=["runtime"], target={"glibc": glibc}) == {"runtime": expected}
    solvebox.solve(pip=["runtime==1.21"], target={"glibc": glibc}, code=2)


def add_torch_releases(index):
    """With the dependencies that the real ones have."""
    for version, suffix, release in (
        ("2.0.1", "-cu11", "11.10"),
        ("2.7.1", "-cu12", "12.6"),
        ("2.10.0", "-cu12", "12.8"),
        ("2.16.0", "", "13.4"),
    ):
        index.add(f"nvidia-cublas{suffix}", release)
        index.add("torch", version, tag=LINUX, requires=[f"nvidia-cublas{suffix}=={release}"])


@pytest.mark.parametrize(
    ("target", "expected", "reason"),
    [
        ({"driver": "470.82.01"}, "2.0.1", "runs CUDA up to 11.4"),
        ({"driver": "535.104.05"}, "2.7.1", "compressed GPU code"),
        ({"driver": "550.54.15"}, "2.10.0", "torch 2.16.0 is for CUDA 13"),
        ({"driver": "580.65.06", "gpus": ["9.0"]}, "2.16.0", None),
        ({"driver": "580.65.06", "gpus": ["7.0"]}, "2.10.0", "dropped compute capability 7.0"),
        ({"gpus": ["6.1"]}, "2.7.1", "no code for compute capability 6.1"),
    ],
)
def test_the_server_steers_the_solve_from_metadata_alone(solvebox, target, expected, reason):
    add_torch_releases(solvebox.index)
    assert solvebox.solve(pip=["torch"], target=target)["torch"] == expected
    assert reason in solvebox.held_back["torch"] if reason else solvebox.held_back == {}
    assert len(list(solvebox.cache.glob("*/downloads/*"))) == 1  # Python


def test_a_pin_that_cannot_work_is_refused_by_lock_with_the_newest_that_can(solvebox):
    add_torch_releases(solvebox.index)
    for version, torch in (("0.9", "2.7.1"), ("0.36", "2.16.0")):
        solvebox.index.add("engine", version, requires=[f"torch=={torch}"])
    old = {"driver": "535.104.05"}
    assert solvebox.solve(pip=["engine"], target=old)["engine"] == "0.9"
    for pin, cure in (("torch==2.16.0", "torch==2.7.1"), ("engine==0.36", "engine==0.9")):
        solvebox.solve(pip=[pin], target=old, code=4)
        assert "torch 2.16.0 is for CUDA 13" in solvebox.solved.stderr and cure in solvebox.solved.stderr
        assert not (solvebox / "demo.lock").exists()
    solvebox.solve(pip=["torch==2.16.0", "nvidia-cublas-cu12"], target=old, code=4)
    solvebox.solve(pip=["torch==2.7.1"], target={"gpus": ["12.0"]}, code=4)
    assert "torch==2.16.0" in solvebox.solved.stderr
    assert (
        solvebox.solve(pip=["torch==2.10.0"], target=old)["torch"] == "2.10.0"
    )  # the audit only warns of it

    assert solvebox.solve("--allow", "cuda.driver", pip=["torch==2.16.0"], target=old)["torch"] == "2.16.0"
    solvebox.envpack("fetch", "demo.yaml", "--to", "kept", code=4)
    solvebox.envpack("fetch", "demo.yaml", "--to", "kept", "--allow", "cuda.driver")


def test_steering_neither_loses_an_extra_nor_refuses_what_only_came_along(solvebox):
    solvebox.index.add("jax-cuda13-pjrt")
    solvebox.index.add("jax", "0.6")
    solvebox.index.add("jax", "0.10", extras=["cuda13"], requires=["jax-cuda13-pjrt; extra == 'cuda13'"])
    solvebox.solve(pip=["jax[cuda13]"], target={"driver": "550"}, code=4)
    assert "ask for jax[cuda12]" in solvebox.solved.stderr

    solvebox.index.add("nvidia-nccl-cu13")
    solvebox.index.add("booster", requires=["nvidia-nccl-cu13"])
    assert "booster" in solvebox.solve(pip=["booster"], target={"driver": "550"})
    solvebox.index.add("booster", "0.1"), solvebox.index.add("app", requires=["booster"])
    assert solvebox.solve(pip=["app"], target={"driver": "550"})["booster"] == "0.1"
    assert "nvidia-nccl-cu13" in solvebox.held_back["booster"]


def test_the_server_steers_condas_cuda_too(solvebox):
    for version in ("12.6", "12.9", "13.0"):
        solvebox.channel.add("cuda-version", version, constrains=[f"__cuda >={version[:2]}"])
        solvebox.channel.add("libcublas", version, depends=[f"cuda-version {version}.*"])
    for target, expected in (({}, "13.0"), ({"gpus": ["7.0"]}, "12.9"), ({"driver": "535"}, "12.6")):
        assert solvebox.solve(conda=["libcublas"], target=target)["libcublas"] == expected
    solvebox.solve(conda=["libcublas=13"], target={"driver": "570"}, code=4)
    assert "suits this server is libcublas=12.9" in solvebox.solved.stderr


def test_a_cpu_with_avx2_gets_builds_for_it_and_a_lesser_one_makes_them_stale(solvebox):
    solvebox.channel.add("fast", "1.0")
    solvebox.channel.add("fast", "1.1", depends=["__archspec 1.* x86_64_v3"])
    assert solvebox.solve(conda=["fast"]) == {"fast": "1.0"}
    assert solvebox.solve(conda=["fast"], target={"cpu_features": ["avx", "avx2"]}) == {"fast": "1.1"}
    solvebox.manifest(conda=["fast"], target={"cpu_features": ["avx"]})
    assert solvebox.pins()["fast"] == "1.0"


def test_as_of_resolves_both_sides_as_on_that_day(solvebox, serve):
    for version, milliseconds in (
        ("1.0", 1_600_000_000_000),
        ("2.0", 1_677_715_199_000),
        ("3.0", 1_677_715_200_000),
    ):
        solvebox.channel.add("tool", version, timestamp=milliseconds)
    for version, day in (("1.0", "2021-01-01"), ("2.0", "2023-03-01"), ("3.0", "2026-03-02")):
        solvebox.index.add("lib", version, day=day)
    solvebox.index.add("old", requires=["lib"], day="2021-02-01")
    keys = {"conda": ["tool"], "pip": ["old==1.0"]}
    assert solvebox.solve(**keys) == {"tool": "3.0", "lib": "3.0", "old": "1.0"}
    assert "set as_of: 2021-03-03" in solvebox.solved.stderr
    solvebox.manifest(as_of="2023-03-01", **keys)
    assert solvebox.pins() == {"tool": "2.0", "lib": "2.0", "old": "1.0", "python": "3.11.9"}
    assert solvebox.pins("--as-of", "2022-01-01")["lib"] == "1.0"
    assert "not a day" in solvebox.envpack("lock", "demo.yaml", "--as-of", "2023-02-30", code=2).stderr

    undated = Index(solvebox / "undated")
    undated.add("old")
    mirrors = [serve(undated.folder).url, serve(solvebox.index.folder).url]
    assert solvebox.solve(as_of="2022-01-01", pip={"mirrors": mirrors, "packages": ["old"]})["lib"] == "1.0"
    solvebox.solve(as_of="2022-01-01", pip={"mirrors": mirrors[:1], "packages": ["old"]}, code=1)
    assert "does not say when its files were uploaded" in solvebox.solved.stderr
    Index(solvebox / "extra").add("lib", "1.5")
    assert (
        solvebox.solve(as_of="2022-01-01", pip={"extra_indexes": ["extra"], "packages": ["old"]})["lib"]
        == "1.5"
    )
    assert "as_of does not hold for it" in solvebox.solved.stderr


def test_an_extra_index_that_holds_a_package_back_is_named_and_can_be_limited(solvebox, serve):
    makers = Index(solvebox / "whl/cu118")
    makers.add("torch", "2.7.1+cu118", requires=["idna"]), makers.add("idna", "3.4")
    solvebox.index.add("torch", "2.16.0"), solvebox.index.add("idna", "3.11")
    solvebox.index.add("app", requires=["torch"])
    server = serve(solvebox / "whl", login="ada:a-long-password")
    index = server.url.replace("//", "//ada:a-long-password@") + "/cu118"
    assert solvebox.solve(pip={"extra_indexes": [index], "packages": ["app"]})["idna"] == "3.4"
    assert f"{server.url}/cu118" in solvebox.held_back["idna"] and "packages:" in solvebox.held_back["idna"]

    server.requests.clear()
    solvebox.build(pip={"extra_indexes": [{"mirrors": [index], "packages": ["torch"]}], "packages": ["app"]})
    assert solvebox.pins() == {"app": "1.0", "torch": "2.7.1+cu118", "idna": "3.11", "python": "3.11.9"}
    assert {path.split("/")[2] for path, *_ in server.requests} == {"torch"}
    assert not any(
        b"a-long-password" in file.read_bytes() for file in solvebox.cache.rglob("*") if file.is_file()
    )
    assert solvebox.pins("--upgrade", "--offline")["torch"] == "2.7.1+cu118"

    Index(solvebox / "whl/cu126").add("torch", "2.7.1+cu126")
    other = {"mirrors": [index.replace("cu118", "cu126")], "packages": ["torch"]}
    solvebox.envpack(
        "lock", solvebox.manifest(pip={"extra_indexes": [other], "packages": ["app"]}), "--offline", code=1
    )
    assert solvebox.pins()["torch"] == "2.7.1+cu126"


def test_a_wheel_that_would_hide_condas_module_takes_its_place(solvebox):
    solvebox.channel.add(
        "py-opencv",
        "4.6",
        {
            f"{SITE}/cv2.cpython-311-x86_64-linux-gnu.so": "conda's",
            f"{SITE}/shared/__init__.py": "",
            f"{SITE}/shared/kept.py": "",
        },
    )
    solvebox.index.add("opencv-python", "4.10", files={"cv2/__init__.py": "", "shared/__init__.py": ""})
    solvebox.index.add("ocr", requires=["opencv-python"])
    prefix = solvebox.install(solvebox.build(conda=["py-opencv"], pip=["ocr"]), None, "--no-check")
    assert [path.name for path in (prefix / SITE).glob("cv2*")] == ["cv2"] and (
        prefix / SITE / "shared/kept.py"
    ).exists()
    assert "py-opencv 4.6 and the wheel opencv-python 4.10 both have the module cv2" in solvebox.built.stderr

    override = solvebox.built.stderr.split('instead, add "')[1].split('"')[0]
    assert "opencv-python" not in solvebox.solve(
        conda=["py-opencv"], pip={"packages": ["ocr"], "overrides": [override]}
    )


def test_a_wheel_given_by_url_has_its_origin_recorded_with_no_secret(solvebox, serve):
    wheel = solvebox.index.add("direct")
    solvebox.index.add("listed")
    address = f"{serve(wheel.parent, login='ada:a-long-password').url}/{wheel.name}"
    given = address.replace("//", "//ada:a-long-password@") + "?token=another-secret"
    site = solvebox.install(solvebox.build(pip=[given, "listed"]), None, "--no-check") / SITE
    digest = sha256(wheel)
    assert json.loads((site / "direct-1.0.dist-info/direct_url.json").read_text()) == {
        "url": address,
        "archive_info": {"hash": f"sha256={digest}", "hashes": {"sha256": digest}},
    }
    assert "direct_url.json" in (site / "direct-1.0.dist-info/RECORD").read_text()
    assert not (site / "listed-1.0.dist-info/direct_url.json").exists()
