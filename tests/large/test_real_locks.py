"""Each format, written by its own tool: the bundle has the versions that this tool installs."""

import json
import os
import shutil

import pytest
from support import real
from support.packages import write
from support.sandbox import ENVPACK, OFFLINE, run

NO_NETWORK = ["unshare", "--user", "--map-root-user", "--net"]
LIST = "import importlib.metadata as m, json; print(json.dumps({d.name.lower().replace('_', '-'): d.version for d in m.distributions()}))"
COMES_WITH_PYTHON = ("pip", "setuptools", "wheel", "packaging")
PROJECT = """[project]
name = "app"
version = "0.1"
description = "An application"
requires-python = ">=3.10,<3.14"
dependencies = ["requests[socks]<2.32", "numpy<2.1", "tomli; python_version < '3.11'", "colorama; os_name == 'nt'"]
optional-dependencies = {plots = ["cycler==0.11.0"]}
[dependency-groups]
dev = ["iniconfig"]
train = ["tqdm<4.67"]
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"
"""
ENVIRONMENT = """channels: [conda-forge, nodefaults]
platforms: [linux-64]
dependencies: [python=3.11, numpy<2.1, idna, pip, pip: [six==1.16.0]]
"""
SELECTION = ["--group", "train", "--extra", "plots"]


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "app/pyproject.toml", PROJECT)
    write(tmp_path / "app/app.py", "")
    write(tmp_path / "app/names.json", '{"idna": "idna"}')  # in place of the tools' online tables of names
    yield tmp_path / "app"
    shutil.rmtree(tmp_path)


def tool(name, *arguments, cwd, **variables):
    tools = real.conda_environment("lock-tools", "python=3.12", "pixi", "poetry", "conda", "conda-lock")
    environment = os.environ | {"PATH": f"{os.environ['PATH']}:{tools}/bin", "PIP_FIND_LINKS": ""} | variables
    return run(name, *arguments, cwd=cwd, env=environment).stdout


def conda_packages(prefix):
    return sorted(record.name for record in (prefix / "conda-meta").glob("*.json"))


def assert_same(file, theirs, *flags):
    """`theirs` is the prefix that the tool has installed."""
    bundle, ours = file.parents[1] / "bundle", file.parents[1] / "ours"
    before = file.read_bytes()
    run(ENVPACK, "build", file, "-o", bundle, *flags, env=os.environ | {"PIP_FIND_LINKS": ""})
    run(*NO_NETWORK, OFFLINE, "install", bundle, "--prefix", ours, "--no-sync")
    expected, found = (
        json.loads(run(prefix / "bin/python", "-I", "-c", LIST).stdout) for prefix in (theirs, ours)
    )
    if (theirs / "conda-meta").exists():
        assert conda_packages(ours) == conda_packages(theirs)
    else:
        found = {
            name: version
            for name, version in found.items()
            if name in expected or name not in COMES_WITH_PYTHON
        }
    assert found == expected and len(found) > 3 and file.read_bytes() == before


def new_virtualenv(project):
    tool("uv", "venv", "--python", "/usr/bin/python3.11", project / ".venv", cwd=project)
    return project / ".venv"


@pytest.mark.parametrize("name", ["uv.lock", "pylock.toml", "pyproject.toml"])
def test_what_uv_installs(project, name):
    theirs = new_virtualenv(project)
    tool("uv", "sync", "--no-dev", *SELECTION, cwd=project)
    flags = SELECTION
    if name == "pylock.toml":
        tool("uv", "export", "--no-dev", *SELECTION, "-o", name, cwd=project)
        flags = []
    if name == "pyproject.toml":
        (project / "uv.lock").unlink()
    assert_same(project / name, theirs, "--python", "3.11", *flags)


def test_what_poetry_installs(project):
    theirs = new_virtualenv(project)
    tool(
        "poetry", "install", "--only", "main,train", "--extras", "plots", cwd=project, VIRTUAL_ENV=str(theirs)
    )
    assert_same(project / "pyproject.toml", theirs, "--python", "3.11", *SELECTION)


def test_what_pixi_installs(project):
    pixi = """[tool.pixi.workspace]
channels = ["conda-forge"]
platforms = ["linux-64"]
conda-pypi-map = {conda-forge = "names.json"}
[tool.pixi.dependencies]
python = "3.11.*"
idna = "*"
[tool.pixi.pypi-dependencies]
app = {path = ".", editable = true}
[tool.pixi.environments]
train = ["train"]
"""
    write(project / "pyproject.toml", PROJECT + pixi)
    tool("pixi", "install", "--environment", "train", cwd=project)
    assert_same(project / "pixi.lock", project / ".pixi/envs/train", "--environment", "train")


@pytest.mark.parametrize("name", ["conda-lock.yml", "explicit.txt", "exported.txt"])
def test_what_conda_lock_and_conda_install(project, name):
    theirs, micromamba = project.parent / "theirs", shutil.which("micromamba")
    write(project / "environment.yml", ENVIRONMENT)
    names = write(project / "names.json", "{}").as_uri()
    tool("conda-lock", "--conda", micromamba, "--pypi_to_conda_lookup_file", names, cwd=project)
    tool(
        "conda-lock",
        "install",
        "--conda",
        micromamba,
        "--prefix",
        theirs,
        cwd=project,
        MAMBA_ROOT_PREFIX=str(real.DATA / "mamba"),
    )
    if name == "explicit.txt":  # which cannot name pip's packages
        run(theirs / "bin/python", "-m", "pip", "uninstall", "--yes", "six")
        write(project / name, tool("conda", "list", "--prefix", theirs, "--explicit", "--md5", cwd=project))
    if name == "exported.txt":
        write(project / name, tool("conda", "list", "--prefix", theirs, "--export", cwd=project))
    assert_same(project / name, theirs)
