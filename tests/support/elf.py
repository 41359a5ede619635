"""What envpack's readers found in a file, beside what readelf and cuobjdump find."""

import json
import re
import struct
from collections import Counter
from pathlib import Path

from support.packages import library, sha256, write
from support.sandbox import run


def facts_by_path(box, files):
    """Of the ELF files among `files`, through a bundle's own file table."""
    for file in files:
        link = box / "linked" / str(file).lstrip("/")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(file)
    allow = "glibc,libstdc++,library.version"
    bundle = box.build("--allow", allow, files=[{"path": "linked", "into": "opt"}])
    lines = run("tar", "-xOf", bundle, "--wildcards", "layers/*.json").stdout.splitlines()
    entries = [json.loads(line.strip(",")) for line in lines if '"elf":' in line]
    by_hash = {entry["sha256"]: entry["elf"] for entry in entries}  # a large file's entry has no name
    hashes = {str(file): sha256(Path(file)) for file in files}
    return {file: by_hash[digest] for file, digest in hashes.items() if digest in by_hash}


def by_readelf(file):
    text = run("readelf", "-dlVW", "--dyn-syms", file).stdout
    tagged = {
        tag: re.findall(rf"\({tag}\).*\[(.*)\]", text) for tag in ("NEEDED", "SONAME", "RPATH", "RUNPATH")
    }
    needs, current = {}, None
    for name, version, flags in re.findall(r"File: (\S+)|Name: (\S+)  Flags: (\S+)", text):
        current = name or current
        if version and flags != "WEAK":
            needs.setdefault(current, []).append(version)
    stack = re.search(r"GNU_STACK.* (RW.|R..) +0x?\w*$", text, re.MULTILINE)
    facts = {
        "interpreter": "".join(re.findall(r"program interpreter: (.*)\]", text)),
        "is_module": "PyInit_" in text,
        "needed": tagged["NEEDED"],
        "soname": "".join(tagged["SONAME"]),
        **{tag.lower(): list(filter(None, "".join(tagged[tag]).split(":"))) for tag in ("RPATH", "RUNPATH")},
        "versions_needed": needs,
        "versions_defined": re.findall(r"Flags: (?:none|WEAK) +Index: \d+ +Cnt: \d+ +Name: (\S+)", text),
        "executable_stack": not stack or "E" in stack[1],
    }
    return {key: value for key, value in facts.items() if value}


def code_counts(gpu_code):
    """cuobjdump prints sm_100f as sm_100, so suffixes are left out on both sides."""
    counts = Counter()
    for kind, count in gpu_code.items():
        for target in re.findall(r"(?:sm|ptx)_\d+", kind):
            counts[target] += count
    return counts


def by_cuobjdump(cuobjdump, file):
    listing = run(cuobjdump, "-lelf", "-lptx", file).stdout
    found = re.findall(r"sm_(\d+)[af]?\.(cubin|ptx)$", listing, re.MULTILINE)
    return Counter(f"{'sm' if kind == 'cubin' else 'ptx'}_{number}" for number, kind in found)


def fatbin(*containers, payload=bytes(8)):
    """Each container is a text such as "sm_70 ptx_70:6.5"."""
    section = b""
    for container in containers:
        entries = b""
        for kind, number, major, minor in re.findall(r"(sm|ptx)_(\d+)(?::(\d)\.(\d))?", container):
            start = struct.pack("<HHIQ8x", 2 if kind == "sm" else 1, 0x101, 72, len(payload))
            header = start + struct.pack("<HHI", int(minor or 0), int(major or 0), int(number))
            entries += header.ljust(72, b"\0") + payload
        section += struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries + bytes(8)
    return section


def cuda_library(folder, soname, *containers, payload=bytes(8), source="", flags=()):
    data = write(folder / "fatbin", fatbin(*containers, payload=payload))
    source += f'__asm__(".section .nv_fatbin,\\"a\\"\\n.incbin \\"{data}\\"\\n.text");'
    return library(folder, soname, source, *flags).read_bytes()


def for_machine(elf, machine):
    """The same file, with another `e_machine`."""
    return elf[:18] + struct.pack("<H", machine) + elf[20:]


def with_compat_note(folder, libcuda, cuda, *branches):
    """A copy of `libcuda` with the note that cuda-compat's has."""
    text = json.dumps({"format": 1, "CUDA version": cuda, "driver": branches}).encode() + b"\0"
    note = struct.pack("<III", 19, len(text), 0) + b"NVIDIA Corporation\0\0" + text
    section = f".note.cuda.fwd_compatibility={write(folder / 'note', note + bytes(-len(note) % 4))}"
    run("objcopy", "--add-section", section, libcuda, folder / "noted")
    return (folder / "noted").read_bytes()


def versioned(folder, soname, *versions):
    """A library that defines a function for each of these symbol versions; the last is `newest`."""
    names = [f"f{i}" for i in range(len(versions) - 1)] + ["newest"]
    script = "".join(f"{version} {{ {name}; }};" for version, name in zip(versions, names, strict=True))
    source = "".join(f"void {name}(void) {{}}" for name in names)
    return library(folder, soname, source, f"-Wl,--version-script={write(folder / 'versions', script)}")


def user_of(folder, name, needed, *flags):
    """A library that calls `newest`, and is an extension module too."""
    module = name.split(".")[0]
    source = f"""
    void newest(void); void* PyModule_Create2(void*, int);
    static struct {{ long head[5]; const char *name, *doc; long size, rest[5]; }} definition = {{{{1}}, "{module}", 0, -1}};
    void use(void) {{ newest(); }}
    void* PyInit_{module}(void) {{ return PyModule_Create2(&definition, 1013); }}
    """
    return library(folder, name, source, needed, *flags).read_bytes()
