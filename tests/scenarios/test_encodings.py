"""A user's file is UTF-8, or what its byte order mark says. Nothing else is guessed."""

import json
import re

import pytest
from support.packages import write

# In GBK the second byte of 癨 is a backslash, which ends no line and escapes nothing.
COMMENTS = ["环境：训练 癨".encode("gbk"), "données\xa0à\x85jour".encode("latin-1"), "表".encode("shift_jis")]


def manifest_with(box, value):
    write(box / "data/file", "")
    return f"name: d\nfiles: [data]\nenv:\n  DATA: {value}\n"


def installed_value(box, file):
    box.envpack("build", file, "-o", "d.tar.zst")
    box.install(box / "d.tar.zst", None, "--no-check")
    return box.inside("sh", "-c", "echo $DATA")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_is_followed(box, encoding):
    text = "\ufeff" + manifest_with(box, "/srv/données/数据").replace("\n", "\r\n")
    assert installed_value(box, write(box / "d.yaml", text.encode(encoding))) == "/srv/données/数据"


@pytest.mark.parametrize("comment", COMMENTS)
def test_a_comment_in_another_encoding_changes_no_value(box, comment):
    lines = manifest_with(box, "/srv/données/数据").encode().splitlines()
    text = b"# " + comment + b"\n" + b"".join(line + b" # " + comment + b"\n" for line in lines)
    assert installed_value(box, write(box / "d.yaml", text)) == "/srv/données/数据"


@pytest.mark.parametrize(
    ("value", "encoding", "iconv_name"),
    [
        ("/srv/données", "latin-1", "WINDOWS-1252"),
        ("/srv/数据", "gbk", "GBK"),
        ('"/srv/癨"', "gbk", "GBK"),
    ],
)
def test_another_encoding_is_refused_with_the_command_that_converts_it(box, value, encoding, iconv_name):
    file = write(box / "my file.yaml", manifest_with(box, value).encode(encoding))

    message = box.envpack("build", file, code=2).stderr

    assert "my file.yaml:4: " in message and "not UTF-8" in message and iconv_name in message
    box.run("sh", "-c", re.search(r"iconv .*", message)[0].replace("GBK", iconv_name))
    assert installed_value(box, file) == value.strip('"')


def test_utf_16_with_no_mark_is_refused_with_the_command_that_converts_it(box):
    file = write(box / "d.yaml", manifest_with(box, "/srv/数据").encode("utf-16-le"))
    message = box.envpack("build", file, code=2).stderr
    box.run("sh", "-c", re.search(r"iconv .*", message)[0])
    assert installed_value(box, file) == "/srv/数据"


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("d.yaml", "name: d # é\nenv:\n  CAFÉ: x\n", 3),
        ("d.yaml", "name: d\ncheck:\n  commands:\n  - | # é\n    true\n    ls données\n", 6),
        ("environment.yml", "dependencies:\n- pip:\n  - ./données\n", 3),
        ("requirements.txt", "# é\nok \\\n  --hash=données\n", 3),
    ],
)
def test_the_line_that_is_not_utf_8_is_named(box, name, text, line):
    message = box.envpack("lock", write(box / name, text.encode("latin-1")), code=2).stderr
    assert f"{name}:{line}: this line has a value that is not UTF-8" in message


def test_a_value_in_pip_conf_is_not_guessed_either(box):
    box.channel.add("tool")
    config = write(box.home / ".pip/pip.conf", "# é\n[global]\ntimeout = 5\n".encode("latin-1"))
    box.build(conda=["tool"])
    write(config, "# é\n[global]\nfind-links = /srv/données\n".encode("latin-1"))
    box.channel.add("other")
    assert "pip.conf:3: this line has a value that is not UTF-8" in box.refusal(2, conda=["other"])


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"glibc": "2.30", "gpus": ["7.5"], "devices": [{"name": "\U0001f680"}]}),
        '{\n\t"glibc":2.30,\n\t"gpus":[7.5]\n}',
        "glibc: 2.30 # from ldd\ngpus: [7.5]\n",
    ],
)
def test_a_host_file_is_json_or_written_by_hand(box, text):
    write(box / "server.json", text)
    write(box / "data/file", "")
    target = box.json("inspect", box.build("--target-host", "server.json", files=["data"]))["target"]
    assert (target["glibc"], target["gpus"]) == ("2.30", ["7.5"])
