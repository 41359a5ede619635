"""Bare channel names and the default index mean what .condarc and pip.conf say."""

import pytest
from support.packages import Channel, Index, make_wheel, write


def test_a_long_and_repetitive_condarc_with_the_frameworks_own_channels(box, serve):
    site = box / "site/anaconda"
    main, pytorch, paddle = (Channel(site / name) for name in ("pkgs/main", "cloud/pytorch", "cloud/Paddle"))
    main.add("cudatoolkit", "10.2.89", suffix=".tar.bz2")
    main.add("cudnn", "7.6.5", build="cuda10.2_0", suffix=".tar.bz2", depends=["cudatoolkit 10.2.*"])
    pytorch.add("pytorch", "1.10.1", build="py3.8_cuda10.2_cudnn7.6.5_0", suffix=".tar.bz2")
    paddle.add("paddlepaddle-gpu", "2.2.1", suffix=".tar.bz2", depends=["cudnn 7.6.*"])
    dead, live = serve(site.parent, 503), serve(site.parent)
    urls = [
        f"{server.url}/anaconda/{name}{ending}"
        for name in ("pkgs/main", "pkgs/free", "cloud/pytorch", "cloud/Paddle")
        for ending in ("/", "", "/linux-64/")
        for server in (dead, live)
    ]
    listed = "".join(f"  - {url}\n" for url in [*urls, "defaults"])
    write(
        box.home / ".condarc",
        f"channels:\n{listed}default_channels: [{dead.url}/pkgs/main, {dead.url}/pkgs/r]\n",
    )
    expected = {"cudatoolkit": "10.2.89", "cudnn": "7.6.5", "pytorch": "1.10.1", "paddlepaddle-gpu": "2.2.1"}

    write(box / "environment.yml", "name: b\ndependencies: [pytorch=1.10.1, paddlepaddle-gpu=2.2.1]\n")
    assert box.pins(manifest="environment.yml") == expected
    assert len(live.asked("pytorch/linux-64/repodata.json")) == 1

    box.deploy(
        conda={"channels": ["pytorch", "Paddle", "defaults"], "packages": ["pytorch", "paddlepaddle-gpu"]}
    )
    assert box.pins() == expected


@pytest.mark.parametrize(
    "setting",
    [
        "channel_alias: {}",
        "custom_channels: {{conda-forge: '{}'}}",
        "mirrored_channels: {{conda-forge: ['{}/conda-forge']}}",
        "channels: ['{}/conda-forge/']",
    ],
)
def test_the_default_channel_follows_condarc(box, serve, setting):
    Channel(box / "site/conda-forge").add("tool")
    write(box.home / ".condarc", setting.format(serve(box / "site").url))
    write(box / "demo.yaml", "name: demo\nconda: {packages: [tool]}")
    assert box.pins(env={"CONDA_CHANNEL_ALIAS": None} if "alias" in setting else {}) == {"tool": "1.0"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_pip_conf(pybox, serve, encoding):
    pybox.index.add("first")
    Index(pybox / "extra").add("second")
    make_wheel(pybox / "wheels", "third")
    url = serve(pybox.folder).url
    text = f"# 镜像\n[global]\nindex-url = {url}/simple\nextra_index_url =\n    {url}/extra\n[install]\nfind-links: {pybox}/wheels\n"
    write(
        pybox.home / ".config/pip/pip.conf",
        text.replace(str(pybox), str(pybox.folder)).replace("\n", "\r\n").encode(encoding),
    )
    pybox.build(pip=["first", "second", "third"], under={"PIP_INDEX_URL": None})
    assert {"first", "second", "third"} <= pybox.pins().keys()
