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
    file.chmod(0o600)
    original = file.read_bytes()

    message = box.envpack("build", file, code=2).stderr

    assert "my file.yaml:4: " in message and "not UTF-8" in message and iconv_name in message
    box.run("sh", "-c", re.search(r"cp -p .*", message)[0].replace("GBK", iconv_name))
    assert installed_value(box, file) == value.strip('"')
    assert file.stat().st_mode & 0o777 == 0o600 and (box / "my file.yaml~").read_bytes() == original


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_no_mark_is_refused_with_the_command_that_converts_it(box, encoding):
    file = write(box / "d.yaml", manifest_with(box, "/srv/数据").encode(encoding))
    message = box.envpack("build", file, code=2).stderr
    box.run("sh", "-c", re.search(r"cp -p .*", message)[0])
    assert installed_value(box, file) == "/srv/数据"


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("d.yaml", "name: d # é\nenv:\n  CAFÉ: x\n", 3),
        ("d.yaml", "name: d\ncheck:\n  commands:\n  - | # é\n    true\n    ls données\n", 6),
        ("d.yaml", 'name: d\nenv:\n  A: "\x81\\"\n  B: b\n  C: "c"\n', 3),  # in GBK, one letter
        ("environment.yml", "dependencies:\n- pip:\n  - ./données\n", 3),
        ("requirements.txt", "# é\nok \\\n  --hash=données\n", 3),
    ],
)
def test_the_line_that_is_not_utf_8_is_named(box, name, text, line):
    message = box.envpack("lock", write(box / name, text.encode("latin-1")), code=2).stderr
    assert f"{name}:{line}: this line has a value that is not UTF-8" in message


def test_a_value_in_pip_conf_is_not_guessed_either(box):
    box.channel.add("tool")
    config = write(
        box.home / ".pip/pip.conf", "# é\n[global]\ncache-dir = /é\ntrusted-host = h # é\n".encode("latin-1")
    )
    box.build(conda=["tool"])
    write(config, "# é\n[global]\ncert = /srv/données.pem\n".encode("latin-1"))
    box.channel.add("other")
    assert "pip.conf:3: this line has a value that is not UTF-8" in box.refusal(2, conda=["other"])


def test_a_value_in_condarc_is_named_by_its_line(box):
    box.channel.add("tool")
    write(box.home / ".condarc", "# é\nenvs_dirs: [/srv/données]\n".encode("latin-1"))
    assert ".condarc:2: this line has a value that is not UTF-8" in box.refusal(2, conda=["tool"])


def test_a_lock_in_another_encoding_keeps_its_pins(box):
    box.channel.add("tool")
    box.build(conda=["tool"])
    write(box / "demo.lock", (box / "demo.lock").read_bytes() + "note: données\n".encode("latin-1"))
    assert "iconv -f" in box.refusal(2, conda=["tool"])


def test_what_iconv_cannot_mend_gets_another_hint(box):
    escaped = write(box / "d.yaml", 'name: d\nenv: {DATA: "D:\\New"}\n')
    assert re.search("d.yaml:2: .*\n.*single quotes", box.envpack("lock", escaped, code=2).stderr)
    appended = write(box / "requirements.txt", b"one\n" + "two\n".encode("utf-16-le"))
    assert re.search(
        "requirements.txt:2: .*\n.*type that line again", box.envpack("lock", appended, code=2).stderr
    )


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
