"""Small conda packages, wheels, archives and ELF files, made on the spot."""

import base64
import hashlib
import io
import json
import subprocess
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

PLACEHOLDER = ("/build/_h_env" + "_placehold" * 30)[:255]


@dataclass
class File:
    data: bytes | str = b""
    mode: int = 0o644
    link: str = ""
    patch: str = ""  # conda's file_mode: "text" or "binary"
    placeholder: str = PLACEHOLDER

    @property
    def content(self):
        return self.data.encode() if isinstance(self.data, str) else self.data


def as_files(files):
    return {name: item if isinstance(item, File) else File(item) for name, item in (files or {}).items()}


def sha256(data):
    return hashlib.sha256(data.read_bytes() if isinstance(data, Path) else data).hexdigest()


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def tar_bytes(files, compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as tar:
        for name, file in as_files(files).items():
            member = tarfile.TarInfo(name)
            member.mode, member.mtime = file.mode, 1_700_000_000
            if file.link:
                member.type, member.linkname = tarfile.SYMTYPE, file.link
            else:
                member.size = len(file.content)
            tar.addfile(member, io.BytesIO(file.content))
    return buffer.getvalue()


def zip_bytes(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, file in as_files(files).items():
            member = zipfile.ZipInfo(name, (2022, 1, 2, 3, 4, 6))
            member.external_attr = (0o100000 | file.mode) << 16
            archive.writestr(member, file.content, compression)
    return buffer.getvalue()


def zstd(data, *options):
    return subprocess.run(["zstd", "-qc", *options], input=data, stdout=subprocess.PIPE, check=True).stdout


class Channel:
    def __init__(self, folder):
        self.folder = folder
        self.subdir = "linux-64"  # of the packages that are added next
        self.records = {"linux-64": {}, "linux-aarch64": {}, "win-64": {}, "noarch": {}}
        self.write_index()

    def __str__(self):
        return str(self.folder)

    def add(
        self, name, version="1.0", files=None, *, build="0", suffix=".conda", entry_points=None, **fields
    ):
        files = as_files(files or {f"share/{name}": version})
        subdir = "noarch" if "noarch" in fields else self.subdir
        index = {"name": name, "version": version, "build": build, "build_number": 0, "subdir": subdir}
        index |= {"depends": [], "license": "MIT", **fields}
        paths = [
            {"_path": path, "path_type": "softlink" if file.link else "hardlink"}
            | {"sha256": sha256(file.content), "size_in_bytes": len(file.content)}
            | ({"file_mode": file.patch, "prefix_placeholder": file.placeholder} if file.patch else {})
            for path, file in files.items()
        ]
        info = {
            "info/index.json": json.dumps(index),
            "info/paths.json": json.dumps({"paths_version": 1, "paths": paths}),
        }
        if entry_points:
            info["info/link.json"] = json.dumps({"noarch": {"type": "python", "entry_points": entry_points}})
        stem = f"{name}-{version}-{build}"
        if suffix == ".conda":
            parts = {
                f"pkg-{stem}.tar.zst": zstd(tar_bytes(files)),
                f"info-{stem}.tar.zst": zstd(tar_bytes(info)),
            }
            data = zip_bytes(
                {"metadata.json": '{"conda_pkg_format_version": 2}', **parts}, zipfile.ZIP_STORED
            )
        else:
            data = tar_bytes(info | files, "bz2")
        self.records[subdir][stem + suffix] = index | {"sha256": sha256(data), "size": len(data)}
        self.write_index()
        return write(self.folder / subdir / (stem + suffix), data)

    def add_python_package(self, name, version, depends=(), **options):
        files = {
            f"site-packages/{name}.py": f"__version__ = '{version}'\n",
            f"site-packages/{name}-{version}.dist-info/METADATA": metadata(name, version),
        }
        files |= options.pop("files", {})
        return self.add(name, version, files, noarch="python", depends=["python", *depends], **options)

    def write_index(self):
        for subdir, records in self.records.items():
            index = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": {}}
            for file, record in records.items():
                index["packages.conda" if file.endswith(".conda") else "packages"][file] = record
            write(self.folder / subdir / "repodata.json", json.dumps(index))


def metadata(name, version, requires=(), extras=()):
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Provides-Extra: {extra}" for extra in extras] + [f"Requires-Dist: {one}" for one in requires]
    return "\n".join(lines) + "\n"


def make_wheel(folder, name, version="1.0", files=None, *, tag="py3-none-any", scripts=None, **details):
    stem = f"{name.replace('-', '_')}-{version}"
    files = as_files(
        {f"{name.replace('-', '_')}.py": f"__version__ = '{version}'\n"} if files is None else files
    )
    info = f"{stem}.dist-info"
    files[f"{info}/METADATA"] = File(metadata(name, version, **details))
    files[f"{info}/WHEEL"] = File(f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
    if scripts:
        files[f"{info}/entry_points.txt"] = File("[console_scripts]\n" + "\n".join(scripts) + "\n")
    record = ""
    for path, file in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(file.content).digest()).rstrip(b"=").decode()
        record += f'"{path}",sha256={digest},{len(file.content)}\n'
    files[f"{info}/RECORD"] = File(f"{record}{info}/RECORD,,\n")
    return write(folder / f"{stem}-{tag}.whl", zip_bytes(files))


BACKEND = '''
import sys, zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    name = "{0}-{1}-py3-none-any.whl"
    with zipfile.ZipFile(folder + "/" + name, "w") as wheel:
        wheel.writestr("{0}.py", open("{0}.py").read() + "built_by = %r\\n" % sys.version.split()[0])
        wheel.writestr("{0}-{1}.dist-info/METADATA", open("PKG-INFO").read())
        wheel.writestr("{0}-{1}.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("{0}-{1}.dist-info/RECORD", "")
    open("left-by-the-build", "w").close()
    return name
'''  # fmt: skip


def project_files(name, version="1.0", requires=()):
    """A project that is its own build backend, so that building it needs no index."""
    return {
        "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
        "backend.py": BACKEND.format(name, version),
        "PKG-INFO": metadata(name, version, requires),
        f"{name}.py": f"__version__ = '{version}'\n",
    }


class Index:
    """A simple repository (PEP 503) in a folder."""

    def __init__(self, folder):
        self.folder = folder
        self.attributes = {}
        folder.mkdir(parents=True)

    def __str__(self):
        return str(self.folder)

    def add(self, name, *arguments, day=None, yanked=False, **options):
        file = make_wheel(self.folder / name, name, *arguments, **options)
        self.attributes[file] = f' data-upload-time="{day}T12:00:00Z"' if day else ""
        self.attributes[file] += " data-yanked" * yanked
        return self.listed(file)

    def add_sdist(self, name, version="1.0", files=None):
        files = {
            f"{name}-{version}/{path}": text for path, text in (files or project_files(name, version)).items()
        }
        return self.listed(write(self.folder / name / f"{name}-{version}.tar.gz", tar_bytes(files, "gz")))

    def serve_only_json(self):
        """Turns each page into its form of PEP 691."""
        for page in self.folder.glob("*/index.html"):
            page.unlink()
            files = [
                {"filename": one.name, "url": one.name, "hashes": {"sha256": sha256(one)}}
                for one in sorted(page.parent.iterdir())
            ]
            document = {"meta": {"api-version": "1.0"}, "name": page.parent.name, "files": files}
            write(page.with_name("index.json"), json.dumps(document))

    def listed(self, file):
        files = sorted(one for one in file.parent.iterdir() if one.name != "index.html")
        links = "".join(
            f'<a href="{one.name}#sha256={sha256(one)}"{self.attributes.get(one, "")}>{one.name}</a>\n'
            for one in files
        )
        write(file.parent / "index.html", f"<!DOCTYPE html><html><body>{links}</body></html>")
        return file


def compile_c(output, source, *flags, compiler="cc"):
    output.parent.mkdir(parents=True, exist_ok=True)
    command = [compiler, "-xc", "-", "-xnone", "-o", output, "-Wl,--no-as-needed", *flags]
    subprocess.run(command, input=source.encode(), check=True)
    return output


def library(folder, soname, source="", *flags):
    """With no libc, so that it loads on any glibc."""
    return compile_c(
        folder / soname, source, "-shared", "-fPIC", "-nostdlib", f"-Wl,-soname,{soname}", *flags
    )


def cudnn_files(folder, top="cudnn-linux-x86_64-8.9.7.29_cuda11-archive", lib="lib"):
    """As NVIDIA lays it out: a front library with no search path that needs a part beside it."""
    part = library(folder, "libcudnn_ops_infer.so.8", "long ops(void) { return 8907; }")
    front = library(
        folder, "libcudnn.so.8", "long ops(void); long cudnnGetVersion(void) { return ops(); }", part
    )
    return {
        f"{top}/LICENSE": "terms",
        f"{top}/include/cudnn.h": "long cudnnGetVersion(void);",
        f"{top}/{lib}/libcudnn.so.8.9.7": File(front.read_bytes(), 0o755),
        f"{top}/{lib}/libcudnn.so.8": File(link="libcudnn.so.8.9.7"),
        f"{top}/{lib}/libcudnn_ops_infer.so.8": File(part.read_bytes(), 0o755),
    }
