"""Writes a starting corpus for each fuzz target into the folder that is given."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.elf import cuda_library, user_of, versioned  # noqa: E402
from support.forge import file_entry, forge, split_head  # noqa: E402
from support.packages import compile_c, metadata, write, zstd  # noqa: E402

corpus = Path(sys.argv[1])
work = corpus / "work"
sites = [
    {"kind": "shebang", "offset": 0, "original": "#!/p/bin/python"},
    {"kind": "c_string", "offset": 40, "width": 2},
]
elf = {
    "soname": "libcublas.so.11",
    "needed": ["libc.so.6"],
    "rpath": ["$ORIGIN"],
    "gpu_code": {"ptx_70:6.5 sm_70": 2},
}
entries = [
    file_entry("lib/libcublas.so.11", elf=elf),
    {"path": "lib/link", "link": "x"},
    {"path": "z", "folder": True},
]
whole = forge(
    corpus / "bundle/whole", entries, placement={"folders": [["z", "y"]], "omit": ["lib/link"]}
).read_bytes()
index, _, body = split_head(whole)
write(corpus / "bundle/text", zstd(index, "-d")[512:].rstrip(b"\0") + b"\0" + body)
lines = (
    str([file_entry("a", size=99, placeholder="/p", sites=sites), *entries])[1:-1]
    .replace("'", '"')
    .replace("True", "true")
)
write(corpus / "table/all", '{"files":[\n' + lines.replace(', {"path"', ',\n{"path"') + "\n]}\n")
small = "-Wl,-z,noseparate-code,-z,max-page-size=16,-rpath,/old/env/lib"
write(
    corpus / "elf/user",
    user_of(work, "m.so", versioned(work, "libc.so.6", "GLIBC_2.2.5", "GLIBC_PRIVATE"), small),
)
write(corpus / "elf/cuda", cuda_library(work, "libk.so", "sm_70 ptx_70:6.5", "sm_80"))
write(corpus / "fatbin/two", (work / "fatbin").read_bytes())
module = (
    'int Beep(int, int); void PyInit_m(void) { Beep(1, 1); } __asm__(".section .nv_fatb\\n.incbin \\"%s\\"");'
)
flags = ["-shared", "-s", "-nostdlib", "-Wl,-e,0", "-lkernel32"]
compile_c(corpus / "pe/m.dll", module % (work / "fatbin"), *flags, compiler="x86_64-w64-mingw32-gcc-posix")
requirements = "A[x,y] (>=1,<2) ; os_name == 'posix' --hash=sha256:" + "0" * 64
write(
    corpus / "requirements/all",
    f"{requirements}\n-i https://h/s --pre\n-e git+https://h/r@v#egg=b\nc @ file:///c-1-py3-none-any.whl\nconda d::e >= 1 f*\n",
)
write(
    corpus / "record/all",
    '"a,""b",sha256=abc,3\n'
    + metadata("a", "1", ["b; extra == 'c'"])
    + "[console_scripts]\na=b:c\nfrom . import (a,\nb)\n",
)
write(
    corpus / "urls/all",
    "https://u:p/w@h:1/a/t/token-123/${HOME}?sig=12345678&v=1#md5=0\nhttps://h:1/a/t/token-123/${HOME}/%2Fx `a://b`",
)
write(corpus / "record/script", "#!/bin/sh\n'''exec' '/环境/bin/python' \"$0\"\nPATH=/a:/b -L/c file:///d\n")
write(
    corpus / "rehearsal/all",
    "check import.a\nloader libb.so.1: cannot open shared object file\nlinker c\nprogram curl\nhost d.example\n"
    "address 127.0.0.1\ncheck gpu.e\nNo module named 'f' /lib/libg.so: version `G_1' not found\n",
)
write(
    corpus / "page/html",
    '<base href="/x/"><A data-yanked href=\'a-1.tar.gz#sha256=0\' data-requires-python="&gt;=3">a</a>',
)
write(corpus / "page/json", '{"files": [{"filename": "a-1.zip", "url": "b", "hashes": {}, "yanked": "x"}]}')
write(
    corpus / "markers/marker", "3.11.0rc1\n('a' in extras or os.name != \"nt\") and python_version ~= '3.9'"
)
write(corpus / "markers/range", "1!2.0.post1.dev2+cu118\n^1.2, != 1.5.* || ~2")
write(
    corpus / "locks/poetry",
    'p\n[tool.poetry.dependencies]\na = {version = "^1", extras = ["x"]}\n[metadata]\nlock-version = "2.0"\n'
    '[[package]]\nname = "a"\nversion = "1"\nfiles = [{file = "a-1.zip", hash = "md5:"}]\n'
    'dependencies = {a = [{version = "*", optional = true}]}\nextras = {x = ["a (>1)"]}\n'
    'source = {type = "url", url = "https://h/a.zip"}\n',
)
write(
    corpus / "locks/pylock",
    'y\nlock-version = "1.0"\n[[packages]]\nname = "a"\nwheels = [{path = "a.whl", hashes = {md5 = ""}}]\n'
    'vcs = {type = "git", url = "https://h/r", commit-id = "0"}\n',
)
write(
    corpus / "locks/pixi",
    "x\nversion: 6\nenvironments: {default: {packages: {linux-64: [conda: /c/noarch/a-1-0.conda, pypi: .]}}}\n"
    "packages: [{conda: /c/noarch/a-1-0.conda}, {pypi: ., name: b}]\n",
)
write(
    corpus / "locks/conda-lock",
    "c\nmetadata: {platforms: [linux-64]}\n"
    "package: [{name: a, manager: pip, platform: linux-64, url: 'git+https://h/r@0#subdirectory=s'}]\n",
)
write(
    corpus / "locks/explicit",
    "e\n@EXPLICIT\nhttps://h/c/noarch/a-1-0.conda?q#sha256:\n# pip b @ https://h/b-1.zip\n",
)
write(corpus / "locks/list", "e\n# platform: win-64\nvc=14=h0\na=1=pypi_0\n")
write(corpus / "zstd/frames", zstd(index * 9, "--zstd=wlog=10") + whole)
write(corpus / "hub/info", '{"id": "a/b", "sha": "%s", "cardData": {"license": "other"}}' % ("a" * 40))
write(corpus / "hub/tree", '[{"type": "file", "path": "a", "size": 1, "oid": "", "lfs": {"oid": "*"}}]')
write(
    corpus / "hub/names",
    "a/model.fp16-00001-of-00002.safetensors\nb.gguf\nonnx/c.onnx\n<d?e>; rel=next\n"
    "LocalEntryNotFoundError f('a/b') /a/b/resolve/c",
)
write(
    corpus / "builds/log",
    "[1/2] cc\nerror: Failed to build `a==1`\nFAILED: a.o\na.c:1: fatal error: b.h: No such file or directory\n"
    "No module named 'c'\nsh: d: not found\n:/c/env/lib/..:$ORIGIN",
)
