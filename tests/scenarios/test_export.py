"""Bills of materials and container images, read by the tools that will read them."""

import json
import os
import shutil
import zipfile

import jsonschema
import pytest
from support import real
from support.images import docker_archive, in_container, skopeo, unpack
from support.packages import File, make_wheel, sha256, tar_bytes, write


def cyclonedx_validator():
    """The schemas come with CycloneDX's own library."""
    folder = real.downloads(python="3.11", pip={"packages": ["cyclonedx-python-lib==7.6.2"]})
    with zipfile.ZipFile(next(folder.glob("wheels/cyclonedx*"))) as wheel:
        names = [name for name in wheel.namelist() if name.endswith(".schema.json")]
        schemas = {os.path.basename(name): json.loads(wheel.read(name)) for name in names}
    schema = schemas["bom-1.6.SNAPSHOT.schema.json"]
    base = schema["$id"].rsplit("/", 1)[0]
    store = {f"{base}/{name}": one for name, one in schemas.items()}
    resolver = jsonschema.RefResolver.from_schema(schema, store=store)
    return jsonschema.Draft7Validator(schema, resolver=resolver, format_checker=jsonschema.FormatChecker())


def test_the_bill_is_valid_and_names_every_download(pybox):
    odd = pybox.channel.add("odd", "1!2.0+x", license="MIT) OR (ISC", depends=["numpy"])
    pybox.channel.add("dual", license="MIT OR (GPL-3.0-only WITH GCC-exception-3.1)")
    wheel = make_wheel(pybox / "wheels", "My-Tool")
    archive = write(pybox / "extra.tar.gz", tar_bytes({"bin/extra": "x"}, "gz"))
    bundle = pybox.build(
        conda=["odd", "dual"],
        pip={"packages": ["pygments", "my-tool"], "find_links": [pybox.real / "wheels", wheel.parent]},
        archives=[{"path": archive}],
    )

    pybox.envpack("export", bundle, "--format", "sbom", "-o", "bom.json")

    bill = json.loads((pybox / "bom.json").read_text())
    validator = cyclonedx_validator()
    validator.validate(bill)
    parts = {one["name"]: one for one in bill["components"]}
    assert parts.keys() == pybox.pins().keys() | {"envpack-offline"}
    for name, file in (("odd", odd), ("my-tool", wheel), ("extra", archive)):
        assert parts[name]["hashes"] == [{"alg": "SHA-256", "content": sha256(file)}]
    assert (
        parts["odd"]["purl"] == "pkg:conda/odd@1%212.0%2Bx?build=0&channel=channel&subdir=linux-64&type=conda"
    )
    assert parts["my-tool"]["purl"] == f"pkg:pypi/my-tool@1.0?file_name={wheel.name}"
    assert parts["odd"]["licenses"] == [{"license": {"name": "MIT) OR (ISC"}}]
    assert parts["pygments"]["licenses"] == [{"license": {"id": "BSD-2-Clause"}}]
    assert parts["dual"]["licenses"][0].keys() == {"expression"}
    assert {"ref": parts["odd"]["bom-ref"], "dependsOn": [parts["numpy"]["bom-ref"]]} in bill["dependencies"]
    assert str(pybox.folder) not in json.dumps(bill)
    parts["odd"]["licenses"] = [{"license": {"id": "see the file"}}]
    assert not validator.is_valid(bill)


@pytest.mark.native("a sanitized program is not static")
@pytest.mark.slow
def test_python_runs_in_the_image_with_the_environment_active(pybox):
    pybox.channel.add("hook", files={"etc/conda/activate.d/hook.sh": "export HOOKED=yes"})
    bundle = pybox.build(conda=["numpy", "hook"], env={"DATA": "{prefix}/data"})
    base = docker_archive(pybox / "base.tar", real.old_root(), Env=["PATH=/bin", "KEPT=1"])

    made = pybox.json(
        "export", bundle, "--format", "oci", "-p", "/opt/env", "--base-image", base, "-o", "image.tar"
    )

    described = json.loads(skopeo("inspect", f"oci-archive:{pybox.folder}/image.tar"))
    assert described["Digest"] == made["digest"] and len(described["Layers"]) == len(made["layers"]) + 1
    assert any(title.startswith("python 3.11") for title in made["layers"])
    assert (
        json.loads(skopeo("inspect", f"docker-archive:{pybox.folder}/image.tar"))["Env"] == described["Env"]
    )
    root, process = unpack(pybox / "image.tar", pybox / "unpacked")
    there = in_container(root, process)
    code = "import numpy, os, sys; print(sys.prefix, numpy.ones(3).sum(), *map(os.getenv, ['DATA', 'KEPT', 'HOOKED']))"
    assert pybox.run(*there, *process["args"], input=code).stdout == "/opt/env 3.0 /opt/env/data 1 yes\n"
    assert pybox.run(*there, "python", "-c", code).stdout == "/opt/env 3.0 /opt/env/data 1 None\n"
    verified = pybox.run(*there, "/opt/env/.envpack/envpack-offline", "verify", "-p", "/opt/env")
    assert verified.stdout.startswith("Every file")


@pytest.fixture
def export(box):
    box.channel.add("tool", files={"bin/tool": File("#!/bin/sh\n", 0o755)})
    box.build(conda=["tool"])
    write(box / "root/etc/name", "base")

    def run(*flags, output="image.tar", prefix="/opt/env", **options):
        done = box.envpack(
            "export", "demo.tar.zst", "--format", "oci", "-p", prefix, "-o", output, *flags, **options
        )
        assert (box / output).exists() == (done.returncode == 0)
        return done.stderr

    return run


def test_a_big_package_keeps_its_layer_when_others_change(box, export):
    box.channel.add("big", files={"lib/big": bytes(33 << 20)})
    layers = []
    for name, packages in (("one", ["big"]), ("two", ["big", "tool"]), ("again", ["big", "tool"])):
        box.build(conda=packages)
        assert "no glibc" in export("-j", len(name), output=name)
        layers.append(json.loads(skopeo("inspect", f"oci-archive:{box.folder}/{name}"))["Layers"])
    assert layers[0][0] == layers[1][0] and layers[0][1] != layers[1][1]
    assert sha256(box / "two") == sha256(box / "again")


def test_an_oci_archive_serves_as_the_base_too(box, export):
    base = docker_archive(box / "base.tar", box / "root", Cmd=["tool"])
    skopeo("copy", f"docker-archive:{base}", f"oci-archive:{box.folder}/oci.tar")
    export("--base-image", "oci.tar")
    root, process = unpack(box / "image.tar", box / "unpacked")
    assert (root / "etc/name").read_text() == "base" and os.access(root / "opt/env/bin/tool", os.X_OK)
    assert process["args"] == ["tool"] and "CONDA_PREFIX=/opt/env" in process["env"]


def test_a_base_that_will_not_do_is_refused(box, export):
    base = docker_archive(box / "base.tar", box / "root")
    for prefix in ("/etc", "/etc/name/env"):
        assert "/etc/name is in the way" in export("--base-image", base, prefix=prefix, code=2)
    assert "/lib is in the way" in export(
        "--base-image", docker_archive(box / "old.tar", real.old_root()), prefix="/lib/env", code=2
    )
    box.run("/usr/bin/python3", "-m", "venv", "--without-pip", "venv")
    box.envpack("pack", "venv", "-o", "demo.tar.zst")
    assert "virtualenv that needs" in export("--base-image", "old.tar", code=4)
    assert "linux/amd64" in export(
        "--base-image", docker_archive(box / "arm.tar", box / "root", "arm64"), code=2
    )
    assert "docker save" in export("--base-image", "demo.yaml", code=3)
    assert "hash" in export(
        "--base-image", write(box / "bad.tar", base.read_bytes().replace(b"base\0", b"Base\0")), code=3
    )

    box.channel.add("native", files={"bin/true": File(open(shutil.which("true"), "rb").read(), 0o755)})
    box.build(conda=["native"], target={"glibc": "2.36"})
    assert "has no glibc" in export("--base-image", base, code=4)
    assert "glibc 2.17" in export("--base-image", "old.tar", code=4)


@pytest.mark.parametrize("flags", [["--format", "sbom"], ["--format", "oci", "-p", "/opt/env"]])
def test_an_export_loses_nothing_and_passes_on_no_damage(box, export, flags):
    bundle = box / "demo.tar.zst"
    data = bytearray(bundle.read_bytes())
    box.envpack("export", bundle, *flags, "-o", bundle, code=2)
    assert bundle.read_bytes() == data
    box.channel.add("noise", files={"noise": os.urandom(40_000)})
    box.build("--split", "32K", output="parts", conda=["noise"])
    box.envpack("export", "parts", *flags, "-o", "parts.002", code=2)
    data[-100] ^= 1
    box.envpack("export", write(bundle, data), *flags, "-o", "out", code=3)
    assert not (box / "out").exists() and not box.debris()
