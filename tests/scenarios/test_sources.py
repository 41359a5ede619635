"""sdists, projects, git, and archives in the forms that NVIDIA ships."""

import os

import pytest
from support.packages import (
    File,
    as_files,
    cudnn_files,
    library,
    make_wheel,
    project_files,
    sha256,
    tar_bytes,
    write,
    zip_bytes,
    zstd,
)
from support.sandbox import tree

BUILT_HERE = "import sys, {0}; print({0}.built_by == sys.version.split()[0], {0}.__version__)"


def write_all(folder, files):
    for name, file in as_files(files).items():
        if file.link:
            (folder / name).symlink_to(file.link)
        else:
            write(folder / name, file.content)
    return folder


def test_an_sdist_is_built_for_the_targets_python_cached_and_pinned(pybox):
    sdist = pybox.index.add_sdist("source", files=project_files("source") | {"noise": os.urandom(9)})
    pybox.index.add("app", requires=["source"])
    pybox.deploy(pip=["app"])
    assert "Building a wheel for source" in pybox.built.stderr
    assert pybox.python(BUILT_HERE.format("source")) == "True 1.0"
    assert sha256(sdist) in (pybox / "demo.lock").read_text()
    sdist.unlink()
    pybox.build("--locked", pip=["app"])
    assert "Building" not in pybox.built.stderr


def test_a_failing_build_shows_its_output(pybox):
    files = project_files("source") | {"backend.py": "raise SystemExit('gcc: no such header')"}
    pybox.index.add_sdist("source", files=files)
    assert "gcc: no such header" in pybox.refusal(1, pip=["source"])


def test_a_local_project_is_rebuilt_when_it_changes_and_left_as_it_was(pybox):
    project = write_all(pybox / "my project", project_files("mine", requires=["helper"]))
    pybox.index.add("helper")
    before = tree(project)
    pybox.deploy(pip=["./my project"])
    assert (
        pybox.python(BUILT_HERE.format("mine") + "; import helper") == "True 1.0" and tree(project) == before
    )

    write(project / "__pycache__/mine.pyc", "litter")
    pybox.build("--locked", pip=["./my project"])
    write(project / "mine.py", "__version__ = 'edited'\n")
    pybox.refusal(2, "--locked", pip=["./my project"])
    pybox.deploy(pip=["./my project"])
    assert pybox.python(BUILT_HERE.format("mine")) == "True edited"


def test_a_git_url_is_pinned_to_its_commit(pybox):
    repository = pybox / "repository"
    write_all(repository / "python", project_files("fromgit") | {"noise": os.urandom(9)})
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "one"]):
        pybox.run(*git, *command)
    commit = pybox.run(*git, "rev-parse", "HEAD").stdout.strip()
    requirement = f"fromgit @ git+{repository.as_uri()}@main#subdirectory=python"
    pybox.envpack("lock", pybox.manifest(pip=[requirement]))
    write(repository / "python/fromgit.py", "__version__ = 'later'\n")
    pybox.run(*git, "commit", "-am", "two")

    pybox.deploy(pip=[requirement])

    assert commit in (pybox / "demo.lock").read_text()
    assert pybox.python(BUILT_HERE.format("fromgit")) == "True 1.0"


def test_wheels_by_url_by_path_and_from_paddles_kind_of_page(pybox, serve):
    wheel = make_wheel(
        pybox / "whl/2.3.2/linux", "paddlepaddle-gpu", "2.3.2.post111", tag="cp311-cp311-linux_x86_64"
    )
    write(
        pybox / "whl/linux/mkl/avx/stable.html",
        f"<a href='/{wheel.relative_to(pybox.folder)}'>{wheel.name}</a><br>",
    )
    pybox.index.add("paddlepaddle-gpu", "2.3.2")
    url = serve(pybox.folder).url
    packages = [
        f"{url}/{make_wheel(pybox.folder, 'remote').name}",
        f"./{make_wheel(pybox.folder, 'local').name}",
    ]
    pybox.deploy(
        pip={
            "find_links": [f"{url}/whl/linux/mkl/avx/stable.html"],
            "packages": ["paddlepaddle-gpu==2.3.2.post111", *packages],
        }
    )
    assert (
        pybox.python("import remote, local, paddlepaddle_gpu as p; print(p.__version__)") == "2.3.2.post111"
    )


@pytest.mark.parametrize(
    ("name", "layout", "pack"),
    [
        ("cudnn.tar.xz", {}, lambda files: tar_bytes(files, "xz")),
        ("cudnn.tgz", {"top": "cuda", "lib": "lib64"}, lambda files: tar_bytes(files, "gz")),
        ("cudnn.solitairetheme8", {"top": "./cuda", "lib": "lib64"}, lambda files: tar_bytes(files, "gz")),
        ("cudnn.tar.bz2", {"top": "cuda/targets/x86_64-linux"}, lambda files: tar_bytes(files, "bz2")),
        ("cudnn.tar.zst", {}, lambda files: zstd(tar_bytes(files))),
        ("cudnn.zip", {}, zip_bytes),
    ],
)
def test_nvidias_layouts_land_in_lib_and_include(box, name, layout, pack):
    prefix = box.deploy(archives=[{"path": write(box / name, pack(cudnn_files(box / "c", **layout)))}])
    assert (prefix / "lib/libcudnn.so.8.9.7").exists() and (prefix / "include/cudnn.h").exists()
    assert (prefix / "lib/envpack/libcudnn.so").exists() and (prefix / "share/cudnn/LICENSE").exists()


def nccl_tree(box, lib):
    nccl = library(box / "c", "libnccl.so.2").read_bytes()
    files = {f"{lib}/libnccl.so.2.8.4": nccl, f"{lib}/libnccl.so.2": File(link=f"/{lib}/libnccl.so.2.8.4")}
    return write_all(box / "tree", files | {"usr/include/nccl.h": ""})


def make_rpm(box, name, folder):
    spec = (
        f"Name: {name}\nVersion: 2.8.4\nRelease: 1\nSummary: x\nLicense: x\nAutoReqProv: no\n%description\n"
    )
    spec += f"%install\ncp -a {folder}/. %{{buildroot}}\n%files\n/*\n"
    defines = [
        f"--define=_topdir {box / name}",
        "--define=__os_install_post %{nil}",
        "--define=_build_id_links none",
    ]
    box.run("rpmbuild", "-bb", *defines, write(box / "x.spec", spec))
    return next((box / name).rglob("*.rpm"))


@pytest.mark.parametrize("kind", ["rpm", "repository rpm", "deb"])
def test_nccl_from_system_packages(box, serve, kind):
    if kind == "deb":
        folder = nccl_tree(box, "usr/lib/x86_64-linux-gnu")
        write(
            folder / "DEBIAN/control",
            "Package: libnccl2\nVersion: 2.8.4\nArchitecture: amd64\nMaintainer: x\nDescription: x\n",
        )
        package = box / "libnccl2.deb"
        box.run("dpkg-deb", "--build", folder, package)
    else:
        package = make_rpm(box, "libnccl", nccl_tree(box, "usr/lib64"))
    if kind == "repository rpm":
        write(box / "repo/var/nccl-local-repo-rhel7-2.8.4" / package.name, package.read_bytes())
        package = make_rpm(box, "nccl-local-repo", box / "repo")

    prefix = box.deploy(
        archives=[{"name": "nccl", "urls": [f"{serve(box.folder).url}/{package.relative_to(box.folder)}"]}]
    )

    assert (prefix / "lib/libnccl.so.2").resolve() == prefix / "lib/libnccl.so.2.8.4"
    assert (prefix / "include/nccl.h").exists() and (prefix / "lib/envpack/libnccl.so").exists()


def test_strip_and_into(box):
    archive = write(box / "x.tar", tar_bytes({"top/lib/a": "a", "top/b": "b"}))
    prefix = box.deploy(archives=[{"path": archive, "strip": 1, "into": "opt/x"}])
    assert sorted(tree(prefix / "opt/x")) == ["b", "lib", "lib/a"]


def test_the_lock_pins_what_was_first_seen(box):
    archives = [{"name": "x", "path": write(box / "x.tar", tar_bytes({"lib/a": "first"}))}]
    box.build(archives=archives)
    write(box / "x.tar", tar_bytes({"lib/a": "second"}))
    assert "--upgrade x" in box.refusal(3, archives=archives)
    box.pins("--upgrade", "x")
    assert (box.deploy(archives=archives) / "lib/a").read_text() == "second"
    assert "SHA-256" in box.refusal(3, archives=[archives[0] | {"sha256": "0" * 64}])
