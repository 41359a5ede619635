"""environment.yml and requirements.txt, as people really save them."""

import pytest
from support.packages import sha256, write

SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "gbk": lambda text: text.replace("\n", "\r\n\r\n").encode("gbk"),
    "spelling": lambda text: (
        text.replace("==", " == ").replace("app", "App").replace("tool", "TOOL").encode()
    ),
}


def stock(box):
    for version in ("1.0", "2.0"):
        box.channel.add("tool", version)
        box.index.add("app", version, requires=["lib", "fancy; extra == 'all'"], extras=["all"])
        box.index.add("lib", version)
    box.index.add("fancy")


@pytest.mark.parametrize("name", ["demo.yaml", "environment.yml", "requirements.txt"])
def test_however_a_file_is_saved_the_lock_is_the_same(pybox, name):
    stock(pybox)
    channels = ", ".join(pybox.channels)
    write(pybox.home / ".condarc", f"mirrored_channels: {{conda-forge: ['{pybox.channels[1]}']}}")
    text = {
        "demo.yaml": f"name: d # 环境\nconda:\n  channels: [CHANNELS]\n  packages: [tool==1.0]\npip:\n  packages: [app==1.0]\n",  # noqa: F541
        "environment.yml": "name: d # 环境\nchannels: [CHANNELS]\ndependencies:\n- tool==1.0\n- pip:\n  - app==1.0\n",
        "requirements.txt": "# 依赖\napp==1.0  # 应用\n",
    }[name]
    lock = (pybox / name).with_suffix(".lock")
    locks = set()
    for save in (str.encode, *SAVED.values()):
        write(
            pybox / name,
            save(text.replace("CHANNELS", "@@")).replace(
                *[save(it)[len(save("")) :] for it in ("@@", channels)]
            ),
        )
        assert pybox.pins("--python", "3.11", manifest=name)["app"] == "1.0"
        locks.add(lock.read_text())
        lock.unlink()
    assert len(locks) == 1


def test_python_3_10_is_not_3_1(box):
    box.channel.add("python", "3.1.5"), box.channel.add("python", "3.10.2")
    write(box / "demo.yaml", "name: d\npython: 3.10\nconda: {channels: [./channel]}\n")
    assert box.pins() == {"python": "3.10.2"}


def test_a_requirements_file_with_every_kind_of_line(pybox, serve):
    stock(pybox)
    hashed = pybox.index.add("hashed")
    pybox.index.add("frozen", "1.0"), pybox.index.add("frozen", "2.0"), pybox.index.add("built")
    linked = pybox.index.add("linked").parent.rename(pybox / "links")
    write(pybox.home / ".condarc", f"mirrored_channels: {{conda-forge: ['{pybox.channels[1]}']}}")
    write(pybox / "more/base.txt", "-c limits.txt\napp[ALL]\n")
    write(pybox / "more/limits.txt", "lib<2\nunused==9\n")
    lines = [
        f"-i {serve(pybox.folder).url}/simple",
        f"--find-links={linked.name}",
        "-r more/base.txt",
        "linked",
        "pywin32==306 ; sys_platform == 'win32'",
        f"hashed==1.0 \\\n    --hash=sha256:{'0' * 64} \\\n    --hash=sha256:{sha256(hashed)}",
        "frozen @ file:///home/conda/feedstock_root/dist/frozen-1.0-py3-none-any.whl#sha256=" + "1" * 64,
        "built @ file:///tmp/build/80754af9/built_1611/work",
        "pkg-resources==0.0.0",
    ]
    file = write(pybox / "requirements.txt", "\n".join(lines))

    pybox.envpack("build", file, "--python", "3.11", env={"PIP_INDEX_URL": pybox / "absent"})

    wheels = {
        one["name"]: one["version"]
        for one in pybox.json("inspect", "bundles/requirements.tar.zst")["packages"]
        if one["kind"] == "wheel"
    }
    assert wheels == {"app": "2.0"} | dict.fromkeys(
        ["lib", "fancy", "linked", "hashed", "frozen", "built"], "1.0"
    )
    write(file, f"hashed==1.0 --hash=sha256:{'0' * 64}\n")
    assert "requirements.txt:1" in pybox.envpack("lock", file, "--python", "3.11", code=3).stderr


def test_the_output_of_conda_env_export(pybox):
    stock(pybox)
    text = f"""name: /home/li/miniconda3/envs/train
channels: [{", ".join(pybox.channels)}, nodefaults]
dependencies:
  - python=3.11
  - tool=1.0=0
  - pip
  - pip:
      - -r requirements.txt
      - lib==1.0
variables: {{MODE: fast}}
prefix: /home/li/miniconda3/envs/train
"""
    write(pybox / "requirements.txt", "app==1.0")
    pybox.envpack("build", write(pybox / "environment.yml", text))
    pybox.install(pybox / "bundles/train.tar.zst")
    assert (
        pybox.python("import app, lib, os; print(app.__version__, lib.__version__, os.environ['MODE'])")
        == "1.0 1.0 fast"
    )


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("ok\n-r requirements.txt", "includes itself"),
        ("ok\n-r absent.txt", "no file"),
        ("ok\nnumpy 1.26.4", "numpy==1.26.4"),
        ("ok\n--frobnicate", "no option"),
        ("#\n@EXPLICIT", "lists no package"),
        ("ok\nnumpy＝＝1.0", "ASCII"),
    ],
)
def test_what_is_unclear_gets_its_line_and_cause(box, text, part):
    message = box.envpack("lock", write(box / "requirements.txt", text), code=2).stderr
    assert "requirements.txt:2: " in message and part in message
