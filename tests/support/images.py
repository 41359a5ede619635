"""Container images, made and unpacked with no daemon."""

import io
import json
import os
import tarfile

from support.packages import sha256, tar_bytes, write
from support.sandbox import run


def docker_archive(file, root, architecture="amd64", **settings):
    """What `docker save` writes for an image of one layer."""
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as tar:
        tar.add(root, ".")
    rootfs = {"type": "layers", "diff_ids": [f"sha256:{sha256(layer.getvalue())}"]}
    config = json.dumps({"os": "linux", "architecture": architecture, "rootfs": rootfs, "config": settings})
    name = f"{sha256(config.encode())}.json"
    manifest = [{"Config": name, "RepoTags": ["base:latest"], "Layers": ["one/layer.tar"]}]
    members = {"manifest.json": json.dumps(manifest), name: config, "one/layer.tar": layer.getvalue()}
    return write(file, tar_bytes(members))


def skopeo(*arguments):
    return run("skopeo", "--insecure-policy", *arguments).stdout


def unpack(archive, folder):
    """The root that umoci makes, and the process that a runtime would start in it."""
    folder.mkdir()
    skopeo("copy", f"oci-archive:{archive}", f"oci:{folder}/layout:image")
    rootless = ["--rootless"] * (os.getuid() != 0)
    run("umoci", "unpack", *rootless, "--image", f"{folder}/layout:image", folder / "bundle")
    return folder / "bundle/rootfs", json.loads((folder / "bundle/config.json").read_text())["process"]


def in_container(root, process):
    variables = [word for one in process["env"] for word in ("--setenv", *one.split("=", 1))]
    system = ["--dev", "/dev", "--proc", "/proc", "--chdir", "/"]
    return ["bwrap", "--unshare-all", "--bind", root, "/", *system, "--clearenv", *variables]
