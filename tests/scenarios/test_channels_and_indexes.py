"""Any channel, index or file that micromamba or pip reads, envpack reads."""

import json
import shutil

import pytest
from support.packages import Channel, Index, write


def test_a_mirror_that_lacks_the_platform_is_passed_over(box, serve):
    whole, partial = Channel(box / "whole/c"), Channel(box / "partial/c")
    whole.add("native"), partial.add("pure", noarch="generic")
    shutil.rmtree(partial.folder / "linux-64")
    mirrors = [serve(box / name).url + "/c" for name in ("partial", "whole")]
    assert box.solve(conda={"channels": mirrors, "packages": ["native"]}) == {"native": "1.0"}
    mirrors[1] = serve(box / "whole", 404).url + "/c"
    assert box.solve(conda={"channels": mirrors, "packages": ["pure"]}) == {"pure": "1.0"}


def test_a_package_of_defaults_comes_from_there_or_not_at_all(box, serve):
    main = Channel(box / "site/pkgs/main")
    main.add("tool", "1.0"), box.channel.add("tool", "2.0"), box.channel.add("other")
    server = serve(box / "site")
    write(box.home / ".condarc", f"default_channels: [{server.url}/pkgs/main]")
    assert box.solve(conda=["defaults::tool"]) == {"tool": "1.0"}
    box.solve(conda=["defaults::other"], code=2)
    server.fault = 404
    box.solve(conda=["defaults::tool"], code=1)
    assert "cannot take tool from defaults" in box.solved.stderr


def test_an_index_may_keep_its_packages_elsewhere_or_be_an_empty_file(box, serve):
    package = box.channel.add("tool")
    store = serve(write(box / "store" / package.name, package.read_bytes()).parent)
    package.unlink()
    index = json.loads((package.parent / "repodata.json").read_text()) | {"repodata_version": 2}
    index["info"]["base_url"] = store.url + "/"
    write(package.parent / "repodata.json", json.dumps(index))
    write(box / "channel/noarch/repodata.json", "")
    assert (
        box.deploy(conda={"channels": [serve(box.folder).url + "/channel"], "packages": ["tool"]})
        / "share/tool"
    ).exists()


def test_an_environment_file_is_read_as_cep_24_says(box):
    configured = Channel(box / "configured")
    for name in ("on-linux", "on-unix", "commented"):
        box.channel.add(name, depends=["base"])
    configured.add("base")
    write(box.home / ".condarc", f"channels: ['{configured}']")
    text = f"""channels: [{box.channel}]
description: ours
dependencies:
  - sel(linux): on-linux
  - sel(win): on-windows
  - on-unix  # [unix and not osx]
  - on-mac  # [osx or (linux and aarch64)]
  - commented  # [see the wiki]
"""
    done = box.json("lock", write(box / "environment.yml", text))
    assert [one["name"] for one in done["packages"]] == ["base", "commented", "on-linux", "on-unix"]
    assert [one["message"].split(": ")[1] for one in done["warnings"]] == ["the key 'description' is ignored"]
    write(box / "environment.yml", text.replace("]\ndescription", ", nodefaults]\ndescription"))
    assert "base" in box.envpack("lock", "environment.yml", "--upgrade", code=2).stderr
    write(box / "environment.yml", "dependencies:\n  - npm: [left-pad]\n")
    assert "environment.yml:2: unknown key 'npm'" in box.envpack("lock", "environment.yml", code=2).stderr


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("environment.yml", "dependencies:\n- python=3.11.9=he1021f5_0\n- vc=14.3=h8a93ad2_22\n- ucrt=10.0=h57928b3_1\n- pip: [app==1.0, pywin32==306]\n"),
        ("requirements.txt", "# platform: win-64\napp=1.0=pypi_0\npython=3.11.9=he1021f5_0\npywin32=306=pypi_0\nucrt=10.0=h5_1\nvc=14.3=h8_22\n"),
    ],
)  # fmt: skip
def test_an_export_from_windows_loses_what_only_windows_has(solvebox, name, text):
    write(solvebox.home / ".condarc", f"channels: ['{solvebox.channel}']")
    solvebox.index.add("app")
    done = solvebox.json("lock", write(solvebox / name, text))
    assert [one["name"] for one in done["packages"]] == ["python", "app"]
    warnings = " ".join(one["message"] for one in done["warnings"])
    assert all(
        word in warnings for word in ("only for Windows", "vc", "ucrt", "pywin32", "only its versions")
    )


def test_condas_empty_pywin32_for_linux_is_no_sign_of_windows(box):
    box.channel.add("pywin32"), box.channel.add("tool", build="a_gpu"), box.channel.add("tool", build="b_cpu")
    text = f"channels: [{box.channel}, nodefaults]\ndependencies: [pywin32=1.0=0, tool=1.0=a_gpu]"
    done = box.json("lock", write(box / "environment.yml", text))
    assert [one["file"] for one in done["packages"]] == ["pywin32-1.0-0.conda", "tool-1.0-a_gpu.conda"]


def test_a_manifest_that_asks_for_a_package_of_windows_is_told_so(box):
    box.solve(conda=["vc"], code=2)
    assert "vc is only for Windows" in box.solved.stderr


def test_the_condarc_in_condas_own_root_counts_below_the_users(box, serve):
    for name, version in (("root", "1.0"), ("user", "2.0")):
        Channel(box / name / "conda-forge").add("tool", version)
    write(box / "miniconda/.condarc", f"channel_alias: {serve(box / 'root').url}")
    under = {"CONDA_EXE": box / "miniconda/bin/conda", "CONDA_CHANNEL_ALIAS": None}
    keys = {"conda": {"channels": ["conda-forge"], "packages": ["tool"]}}
    assert box.solve(under=under, **keys) == {"tool": "1.0"}
    write(box.home / ".condarc", f"channel_alias: {serve(box / 'user').url}")
    assert box.solve(under=under, **keys) == {"tool": "2.0"}


@pytest.mark.parametrize(
    ("place", "text"),
    [
        ("uv.toml", '[[index]]\nurl = "{}"\n'),
        ("home/.config/uv/uv.toml", '[pip]\nextra-index-url = ["{}"]\n'),
        ("UV_INDEX", "site={}"),
        ("UV_EXTRA_INDEX_URL", "{}"),
    ],
)
def test_uvs_own_settings_add_an_index(solvebox, serve, place, text):
    Index(solvebox / "site").add("private", requires=["public"])
    solvebox.index.add("public")
    has_login = place == "UV_INDEX"
    value = text.format(serve(solvebox / "site", login="ada:word" if has_login else None).url)
    under = {"UV_INDEX_SITE_USERNAME": "ada", "UV_INDEX_SITE_PASSWORD": "word"}
    if place.startswith("UV_"):
        under[place] = value
    else:
        write(solvebox / place, value)
    assert solvebox.solve(pip=["private"], under=under) == {"private": "1.0", "public": "1.0"}


def test_the_default_index_of_uv_toml_is_the_mirror(solvebox):
    solvebox.index.add("app")
    write(solvebox / "uv.toml", '[[index]]\nurl = "simple"\ndefault = true\n')
    assert solvebox.solve(pip=["app"], under={"PIP_INDEX_URL": None}) == {"app": "1.0"}


def test_two_indexes_on_one_host_each_get_their_own_login(solvebox, serve):
    Index(solvebox / "site/a").add("first"), Index(solvebox / "site/b").add("second")
    server = serve(solvebox / "site", login=lambda path: f"user-{path[1]}:word-{path[1]}")
    first, second = (server.url.replace("//", f"//user-{name}:word-{name}@") + f"/{name}" for name in "ab")
    solvebox.build(pip={"mirrors": [first], "extra_indexes": [second], "packages": ["first", "second"]})
    logins = {line.split("/")[0] + line.split("/")[1] for line in server.transcript}
    assert logins - {"@a", "@b"} == {"user-a:word-a@a", "user-b:word-b@b"}


def test_pips_short_options_and_variables_and_an_index_with_only_json(solvebox, serve):
    site = Index(solvebox / "site")
    site.add("private", "1.0"), site.add("private", "2.0")
    site.serve_only_json()
    write(solvebox / "requirements.txt", f"--extra-index {serve(site.folder).url}\nprivate==${{V}}\n")
    keys = {"pip": {"requirements": ["requirements.txt"]}}
    solvebox.build(under={"V": "1.0"}, **keys)
    assert solvebox.pins(env={"V": "2.0"})["private"] == "2.0"
    assert "the variable V has no value" in solvebox.refusal(2, **keys)


def test_a_probe_file_may_have_surrogate_pairs(box):
    box.channel.add("tool")
    write(box / "server.json", json.dumps({"glibc": "2.31", "hostname": "gpu-\U0001f680"}))
    assert box.solve(conda=["tool"], target={"host": "server.json"}) == {"tool": "1.0"}
    assert "glibc 2.31" in (box / "demo.lock").read_text()
