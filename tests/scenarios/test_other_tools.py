"""Other tools' projects and locks ship as they are. tests/large/test_real_locks.py has the tools write them."""

import hashlib
import json
import re
import shutil

import pytest
from support.packages import Channel, Index, project_files, sha256, write

SITE = "lib/python3.11/site-packages"
BACKEND = project_files("x")["pyproject.toml"]


@pytest.fixture
def lockbox(solvebox):
    """Its channel is the configured conda-forge, and its index has two versions of each package."""
    write(solvebox.home / ".condarc", f"mirrored_channels: {{conda-forge: ['{solvebox.channel}']}}")
    solvebox.wheels = {
        name: solvebox.index.add(name) for name in ("base", "fancy", "trainer", "linter", "old")
    }
    return solvebox


def add_newer_versions(box):
    for name in box.wheels:
        box.index.add(name, "2.0")


def pins_of(box, file, *flags):
    pins = box.pins(*flags, manifest=file)
    return {name: version for name, version in pins.items() if name != "python"}


def assert_selectable(box, file):
    """For a project of `base`, with `fancy` in the extra `gpu`, and the groups `train` and `dev`."""
    before = (box / file).read_bytes()
    assert pins_of(box, file) == {"base": "1.0"}
    selected = pins_of(box, file, "--extra", "GPU", "--group", "train")
    assert selected == {"base": "1.0", "fancy": "1.0", "trainer": "1.0"}
    assert "linter" in pins_of(box, file, "--group", "dev")
    message = box.envpack("lock", file, "--group", "trian", code=2).stderr
    assert "no group 'trian'" in message and "train" in message
    assert (box / file).read_bytes() == before


PROJECT = """[project]
name = "app"
version = "1.0"
requires-python = ">=3.9"
dependencies = ["base", "old; python_version < '3.10'"]
optional-dependencies = {gpu = ["fancy"]}
[dependency-groups]
train = ["trainer"]
dev = ["linter", {include-group = "train"}]
"""


def uv_lock(box, folder):
    box.run("uv", "lock", "--default-index", box.index, "--python", "/usr/bin/python3", cwd=folder)


def test_a_uv_lock_and_its_pylock_keep_their_versions(lockbox):
    write(lockbox / "app/pyproject.toml", PROJECT)
    uv_lock(lockbox, lockbox / "app")
    add_newer_versions(lockbox)
    assert_selectable(lockbox, "app/uv.lock")
    assert pins_of(lockbox, "app/pyproject.toml") == {"base": "1.0"}
    assert sorted(path.name for path in (lockbox / "app").iterdir()) == [
        "pyproject.envpack.lock",
        "pyproject.toml",
        "uv.envpack.lock",
        "uv.lock",
    ]
    lockbox.run("uv", "export", "--frozen", "--no-dev", "-o", "pylock.toml", cwd=lockbox / "app")
    assert pins_of(lockbox, "app/pylock.toml") == {"base": "1.0"}

    manifest = write(
        lockbox / "app/uv.yaml", "name: a\nfrom: {path: uv.lock, groups: [train]}\npip: {packages: [fancy]}"
    )
    assert pins_of(lockbox, manifest) == {"base": "1.0", "trainer": "1.0", "fancy": "2.0"}
    assert (lockbox / "app/uv.lock").read_text().startswith("version = 1")


def test_a_project_that_has_moved_on_from_its_lock_is_warned_of(lockbox):
    write(lockbox / "app/pyproject.toml", PROJECT + '[tool.uv]\ndefault-groups = ["dev", "train"]\n')
    uv_lock(lockbox, lockbox / "app")
    assert pins_of(lockbox, "app/uv.lock") == {"base": "1.0", "trainer": "1.0"}
    write(lockbox / "app/pyproject.toml", PROJECT.replace('["base"', '["base>1", "added"'))
    printed = lockbox.envpack("lock", "app/pyproject.toml").stderr
    assert (
        "asks for base>1, which" in printed
        and "asks for added, which" in printed
        and "for old" not in printed
    )


def test_a_virtual_workspace_with_an_index_that_gives_no_hashes_and_one_of_its_members(lockbox, serve):
    for page in lockbox.index.folder.glob("*/index.html"):
        write(page, re.sub(r"#sha256=\w+", "", page.read_text()))
    write(
        lockbox / "w/pyproject.toml",
        '[tool.uv.workspace]\nmembers = ["*"]\n[dependency-groups]\ntrain = ["trainer"]\n',
    )
    for name, needs in (("app", '"old"'), ("old", '"base"'), ("other", '"fancy"')):
        sources = "[tool.uv.sources]\nold = {workspace = true}\n" * (name == "app")
        text = f'{BACKEND}[project]\nname = "{name}"\nversion = "3.0"\ndependencies = [{needs}]\n{sources}'
        write(lockbox / f"w/{name}/pyproject.toml", text)
    unlocked = pins_of(lockbox, "w/app/pyproject.toml")
    assert unlocked.keys() == {"app", "old", "base"} and unlocked["old"] != "1.0"

    lockbox.run("uv", "lock", "--default-index", serve(lockbox.index.folder).url, cwd=lockbox / "w")
    assert "hash" not in (lockbox / "w/uv.lock").read_text()
    assert pins_of(lockbox, "w/app/pyproject.toml") == {"app": "3.0", "old": "3.0", "base": "1.0"}
    everything = pins_of(lockbox, "w/uv.lock", "--group", "train")
    assert everything.keys() == {"app", "old", "other", "base", "fancy", "trainer"}
    assert sha256(lockbox.wheels["base"]) in (lockbox / "w/uv.envpack.lock").read_text()


def test_a_project_without_a_lock_is_resolved_with_its_own_sources(lockbox):
    assert_selectable(lockbox, write(lockbox / "app/pyproject.toml", PROJECT))
    Index(lockbox / "makers").add("base", "0.5")
    sources = '[tool.uv.sources]\nbase = {index = "own"}\n[[tool.uv.index]]\nname = "own"\nurl = "../makers"\nexplicit = true\n'
    write(lockbox / "app/pyproject.toml", PROJECT + sources)
    assert pins_of(lockbox, "app/pyproject.toml") == {"base": "0.5"}


def test_a_workspace_ships_its_members_as_wheels_and_follows_their_edits(pybox):
    write(pybox.home / ".condarc", f"mirrored_channels: {{conda-forge: ['{pybox.channels[1]}']}}")
    pybox.index.add("base")
    for folder, name, rest in (
        ("", "app", 'dependencies = ["base"]\n[tool.uv.workspace]\nmembers = ["libs/*"]\n'),
        ("libs/helper", "helper", ""),
    ):
        for path, text in project_files(name).items():
            write(pybox / "app" / folder / path, text)
        write(
            pybox / "app" / folder / "pyproject.toml",
            f'{BACKEND}[project]\nname = "{name}"\nversion = "1.0"\n{rest}',
        )
    write(pybox / "app/libs/notes/pyproject.toml", '[project]\nname = "notes"\nversion = "1.0"\n')
    unlocked = pybox.pins(manifest="app/pyproject.toml")
    uv_lock(pybox, pybox / "app")
    assert pybox.pins(manifest="app/uv.lock").keys() == unlocked.keys() and "notes" not in unlocked
    write(pybox / "app/libs/helper/helper.py", "edited = True\n")
    assert "own files have changed" in pybox.envpack("build", "app/uv.lock", "--locked", code=2).stderr
    pybox.envpack("build", "app/uv.lock")
    pybox.install(pybox / "bundles/app.tar.zst")
    assert pybox.python("import app, base, helper; print(helper.edited)") == "True"


def pylock_entry(wheel, more=""):
    name, version = wheel.name.split("-")[:2]
    file = f'{{url = "https://gone.invalid/{wheel.name}", hashes = {{sha256 = "{sha256(wheel)}"}}}}'
    return f'[[packages]]\nname = "{name}"\nversion = "{version}"\nwheels = [{file}]\n{more}\n'


def test_a_pylock_is_read_for_the_target_and_fetched_through_the_users_mirror(lockbox):
    markers = {
        "base": "'default' in dependency_groups",
        "fancy": "'gpu' in extras",
        "trainer": "'train' in dependency_groups and sys_platform == 'linux'",
        "linter": "'dev' in dependency_groups",
        "old": "python_full_version < '3.11' or os_name == 'nt'",
    }
    head = 'lock-version = "1.0"\nextras = ["gpu"]\ndependency-groups = ["train", "dev"]\ndefault-groups = ["default", "dev"]\n'
    entries = [pylock_entry(lockbox.wheels[name], f'marker = "{marker}"') for name, marker in markers.items()]
    file = write(lockbox / "pylock.toml", head + "".join(entries))
    add_newer_versions(lockbox)
    assert_selectable(lockbox, file)

    write(lockbox.wheels["base"], b"other bytes")
    write(file, file.read_text().replace("https://gone.invalid/", "gone/"))
    assert "SHA-256" in lockbox.envpack("build", file, code=3).stderr


def test_python_is_one_that_the_lock_has_wheels_for_or_the_package_is_named(lockbox):
    lockbox.channel.add("python", "3.13.1", files={"bin/python": "not a program"})
    wheel = lockbox.index.add("native", tag="cp311-cp311-manylinux_2_28_x86_64")
    file = write(
        lockbox / "pylock.toml", 'lock-version = "1.0"\nrequires-python = ">=3.9"\n' + pylock_entry(wheel)
    )
    assert lockbox.pins(manifest=file)["python"] == "3.11.9"
    message = lockbox.envpack("lock", file, "--python", "3.13", code=2).stderr
    assert "native 1.0 has no locked file for Python 3.13" in message and "cp311" in message
    write(lockbox / "old.json", '{"glibc": "2.17"}')
    assert "native 1.0 has no" in lockbox.envpack("lock", file, "--target-host", "old.json", code=2).stderr


def test_a_locked_wheel_takes_the_place_of_a_conda_package_that_came_along(lockbox):
    lockbox.channel.add_python_package("base", "1.5")
    lockbox.channel.add_python_package("tool", "1.0", depends=["base"])
    write(lockbox / "pylock.toml", 'lock-version = "1.0"\n' + pylock_entry(lockbox.wheels["base"]))
    assert lockbox.solve(conda=["tool"], **{"from": "pylock.toml"}) == {"tool": "1.0", "base": "1.0"}
    lockbox.solve(conda=["base"], code=2, **{"from": "pylock.toml"})
    assert "it has base 1.0, and the conda packages bring base 1.5" in lockbox.solved.stderr


POETRY_PROJECT = """[tool.poetry]
package-mode = false
[tool.poetry.dependencies]
python = "^3.9"
base = "*"
fancy = {version = "*", optional = true}
old = {version = "*", python = "<3.10"}
[tool.poetry.extras]
gpu = ["fancy"]
[tool.poetry.group.train.dependencies]
trainer = "^1"
[tool.poetry.group.dev.dependencies]
linter = "*"
"""


@pytest.mark.parametrize("version", ["2.0", "2.1"])
def test_a_poetry_lock_with_and_without_groups_of_its_own(lockbox, version):
    selection = {
        "base": 'groups = ["main"]',
        "fancy": 'groups = ["main"]\nmarkers = "extra == \\"gpu\\""',
        "old": 'groups = ["main", "dev"]\nmarkers = {main = "python_version < \\"3.10\\""}',
        "trainer": 'groups = ["train"]',
        "linter": 'groups = ["dev"]',
    }
    text = "".join(
        f'[[package]]\nname = "{name}"\nversion = "1.0"\n{selection[name] if version == "2.1" else ""}\n'
        f'files = [{{file = "{wheel.name}", hash = "sha256:{sha256(wheel)}"}}]\n'
        for name, wheel in lockbox.wheels.items()
    )
    write(
        lockbox / "poetry.lock", f'{text}[metadata]\nlock-version = "{version}"\npython-versions = "^3.9"\n'
    )
    write(lockbox / "pyproject.toml", POETRY_PROJECT)
    add_newer_versions(lockbox)
    assert_selectable(lockbox, "poetry.lock")
    lockbox.envpack("build", "pyproject.toml")


@pytest.fixture
def site(box, serve):
    """A channel's packages as another machine has locked them, at an address that no longer has them."""
    channel = Channel(box / "site/lab")
    files = {
        "python": channel.add("python", "3.11.9", files={"bin/python": "not a program"}),
        "tool": channel.add("tool", depends=["python"]),
        "extra": channel.add("extra", suffix=".tar.bz2"),
    }
    (
        channel.add("tool", "2.0"),
        channel.add("cuda", depends=["tool"]),
        channel.add("greedy", depends=["tool >=2"]),
    )
    write(box.home / ".condarc", f"mirrored_channels: {{lab: ['{serve(box / 'site').url}/lab']}}")
    gone = serve(box / "site", 404).url
    box.wheel = box.index.add("base")
    box.wheel_url = f"{gone}/{box.wheel.name}"
    return {name: (f"{gone}/lab/linux-64/{file.name}", file) for name, file in files.items()}


def pixi_lock(box, site):
    def environment(*names):
        packages = [{"conda": site[name][0]} for name in names] + [{"pypi": box.wheel_url}]
        return {"packages": {"linux-64": packages}}

    records = [{"conda": url, "sha256": sha256(file)} for url, file in site.values()]
    records.append({"pypi": box.wheel_url, "name": "base", "version": "1.0", "sha256": sha256(box.wheel)})
    environments = {"default": environment("python", "tool"), "more": environment(*site)}
    return f"version: 6\nenvironments: {json.dumps(environments)}\npackages: {json.dumps(records)}\n"


def conda_lock(box, site):
    records = [
        {"name": name, "manager": "conda", "url": url, "hash": {"sha256": sha256(file)}}
        | {"category": "dev" if name == "extra" else "main"}
        for name, (url, file) in site.items()
    ]
    records.append(
        {
            "name": "base",
            "version": "1.0",
            "manager": "pip",
            "url": box.wheel_url,
            "hash": {"sha256": sha256(box.wheel)},
        }
    )
    records = [one | {"platform": "linux-64"} for one in records] + [records[1] | {"platform": "osx-64"}]
    return f"version: 1\nmetadata: {{platforms: [linux-64, osx-64]}}\npackage: {json.dumps(records)}\n"


def explicit_list(box, site):
    (python, python_file), (tool, tool_file) = site["python"], site["tool"]
    md5 = hashlib.md5(tool_file.read_bytes()).hexdigest()
    return f"@EXPLICIT\n{python}#{sha256(python_file)}\n{tool}#{md5}\n# pip base @ {box.wheel_url}#sha256={sha256(box.wheel)}\n"


@pytest.mark.parametrize(
    ("name", "make", "more"),
    [
        ("pixi.lock", pixi_lock, ["--environment", "more"]),
        ("conda-lock.yml", conda_lock, ["--group", "dev"]),
        ("conda-linux-64.lock", explicit_list, None),
    ],
)
def test_a_conda_lock_ships_its_own_files_through_the_users_mirrors(box, site, name, make, more):
    file = write(box / name, make(box, site))
    expected = {"tool": "1.0", "base": "1.0"}
    assert pins_of(box, file) == expected and (box / f"{file.stem}.envpack.lock").exists()
    box.envpack("build", file, "--locked", "-o", "a.tar.zst")
    assert (box.install(box / "a.tar.zst", None, "--no-check") / "share/tool").read_text() == "1.0"
    if more:
        assert pins_of(box, file, *more) == expected | {"extra": "1.0"}

    keys = {"from": name}
    assert box.solve(conda={"channels": ["lab"], "packages": ["cuda"]}, **keys) == expected | {"cuda": "1.0"}
    box.solve(conda={"channels": ["lab"], "packages": ["greedy"]}, code=2, **keys)

    shutil.rmtree(box.cache)
    site["tool"][1].write_bytes(site["extra"][1].read_bytes())
    (box / f"{file.stem}.envpack.lock").unlink()
    box.envpack("build", file, code=3)


def test_the_output_of_conda_list_under_any_name(lockbox):
    write(lockbox.home / ".condarc", f"channels: ['{lockbox.channel}']")
    (
        lockbox.channel.add("tool", build="a_0"),
        lockbox.channel.add("tool", build="b_1"),
        lockbox.channel.add("pip"),
    )
    lockbox.index.add("app", requires=["base>=9"])
    text = "# platform: linux-64\napp=1.0=pypi_0\npython=3.11.9=0\ntool=1.0=a_0\n"
    packages = lockbox.json("lock", write(lockbox / "requirements.txt", text))["packages"]
    assert [one["file"] for one in packages] == [
        "python-3.11.9-0.conda",
        "tool-1.0-a_0.conda",
        "app-1.0-py3-none-any.whl",
    ]


@pytest.mark.parametrize(
    ("name", "text", "flags", "part"),
    [
        ("uv.lock", "version = 2\n", [], "version 2, and envpack reads 1"),
        ("pylock.toml", 'lock-version = "2.0"\n', [], "version 2.0"),
        ("poetry.lock", '[metadata]\nlock-version = "3.0"\n', [], "version 3.0"),
        ("pixi.lock", "version: 8\n", [], "version 8"),
        ("conda-lock.yml", "version: 2\nmetadata:\npackage:\n", [], "version 2"),
        ("pdm.lock", "", [], "pdm export"),
        ("uv.lock", "version = 1\n<<<<<<< HEAD\n", [], "uv.lock:2: this is not TOML"),
        ("pixi.lock", "version: 6\nenvironments: {default: {packages: {osx-64: []}}}", [], "only for osx-64"),
        ("pixi.lock", "version: 6\nenvironments: {default: {}}", ["--environment", "x"], "it has default"),
        ("spec.txt", "@EXPLICIT\n/c/win-64/vc-14-0.conda\n", [], "spec.txt:2: vc 14 is for win-64"),
        ("pyproject.toml", "[tool.poetry]\npackage-mode = false\n", [], "poetry lock"),
        ("pyproject.toml", "[tool.black]\n", [], "describes no project"),
        ("pyproject.toml", '[project]\nname = "my app"\n', [], "pyproject.toml:2: 'my app' cannot be a package's name"),
        ("pylock.toml", 'lock-version = "1.0"\n[[packages]]\nname = "模型"\n', [], "'模型' cannot be a package's name"),
        ("list.txt", "# packages in environment at /a:\nsix 1.0 pypi_0 pypi\n", [], "conda list --export"),
        ("requirements.txt", "app\n", ["--group", "dev"], "has none"),
        ("pylock.toml", 'lock-version = "1.0"\n[[packages]]\nname = "a"\nwheels = [{name = "../a-1-py3-none-any.whl"}]', [], "cannot be a file's name"),
    ],
)  # fmt: skip
def test_what_cannot_be_used_gets_a_clear_refusal(lockbox, name, text, flags, part):
    assert part in lockbox.envpack("lock", write(lockbox / name, text), *flags, code=2).stderr
    assert not list(lockbox.folder.glob("*.envpack.lock"))
