"""What is particular to linux-aarch64, under QEMU."""

import json
import re

import pytest
from support.packages import PLACEHOLDER, File, library

pytestmark = [pytest.mark.emulated, pytest.mark.native("the installer for Arm has no sanitizer")]

OPENER = """
#include <dlfcn.h>
#include <stdio.h>
int main(void) {
    long (*version)(void) = dlsym(dlopen("libcudnn.so", RTLD_NOW), "cudnnGetVersion");
    printf("%ld", version());
}
"""


def test_a_forwarder_loads_with_pages_of_64_kib(arm):
    files = {
        "lib/libcudnn.so.8": File(arm.double("libraries"), 0o755),
        "bin/opener": File(arm.compile("opener", OPENER).read_bytes(), 0o755),
    }
    arm.channel.add("toolkit", files=files)
    arm.deploy(conda=["toolkit"], target={"platform": "linux-aarch64", "glibc": "2.34"})
    assert arm.inside("opener") == "8907"
    # Older versions of glibc refuse an alignment below the page size, but do not run under QEMU with it.
    headers = arm.run("readelf", "-hlW", arm.prefix / "lib/envpack/libcudnn.so").stdout
    assert "AArch64" in headers and set(re.findall(r"^ +LOAD .* (\w+)$", headers, re.M)) == {"0x10000"}
    arm.run(arm.qemu, "-p", "65536", arm.installer, "verify", "--prefix", arm.prefix)


def test_the_audit_reads_its_libraries_and_warns_of_those_for_x86(arm):
    files = {
        "bin/opener": File(arm.compile("opener", OPENER).read_bytes(), 0o755),
        "lib/libstray.so": library(arm.folder, "libstray.so").read_bytes(),
    }
    arm.channel.add("tool", files=files)
    assert "glibc 2.34" in arm.refusal(4, conda=["tool"])
    arm.build(conda=["tool"], target={"platform": "linux-aarch64", "glibc": "2.34"})
    assert "libstray.so" in arm.built.stderr and "x86" in arm.built.stderr


def test_exports_are_for_arm(arm):
    arm.channel.add("tool", files={"etc/tool.conf": File(PLACEHOLDER, patch="text")})
    bundle = arm.build(conda=["tool"])
    arm.envpack("export", bundle, "--format", "oci", "--prefix", "/opt/env", "-o", "image.tar")
    assert json.loads(arm.run("skopeo", "inspect", "oci-archive:image.tar").stdout)["Architecture"] == "arm64"

    arm.envpack("export", bundle, "--format", "squashfs", "--prefix", arm.prefix, "-o", "image.sqfs")
    arm.run("unsquashfs", "-d", arm.prefix, "image.sqfs")
    assert (arm.prefix / "etc/tool.conf").read_text() == str(arm.prefix)
    own_copy = arm.prefix / ".envpack/envpack-offline"
    assert own_copy.read_bytes() == arm.installer.read_bytes()
    arm.there(own_copy, "verify", "--prefix", arm.prefix)

    arm.envpack("export", bundle, "--format", "tar", "-o", "spark.tar.gz")
    assert "etc/tool.conf" in arm.run("tar", "-tf", "spark.tar.gz").stdout
