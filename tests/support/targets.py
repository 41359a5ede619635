"""Sandboxes that build for another platform, and run its installer under QEMU or Wine with no network."""

import ast
import contextlib
import re
import shutil
import struct
import subprocess

import pytest

from support import real
from support.packages import compile_c, sha256
from support.sandbox import BUILD, ROOT, Sandbox, run

TARGETS = BUILD / "targets"
WINE = {
    "WINEPREFIX": str(real.DATA / "wine"),
    "WINEDEBUG": "-all",
    # No offers to install Mono and Gecko, no debugger, and conda's own C runtime where there is one.
    "WINEDLLOVERRIDES": "mscoree,mshtml=;winedbg.exe=d;ucrtbase,msvcp140,vcruntime140,vcruntime140_1=n,b",
    "LANG": "C.UTF-8",
}
NO_NETWORK = ["bwrap", "--dev-bind", "/", "/", "--unshare-net"]


@contextlib.contextmanager
def running_wine():
    """Wine's services take seconds to start, and keep the pipes of the program that started them."""
    env = {"PATH": "/usr/bin:/bin", "HOME": str(real.DATA)} | WINE
    real.once("wine", lambda _: run(*NO_NETWORK, "wine", "winecfg", "-v", "win10", env=env))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*NO_NETWORK, "wine", "cmd"], env=env, **pipes) as shell:
        assert shell.stdout.readline()
        yield
        shell.stdin.write(b"exit\n")
        shell.stdin.close()


class TargetBox(Sandbox):
    def __init__(self, folder):
        self.installer = TARGETS / self.subdir / self.installer_name
        if not self.installer.exists() or not shutil.which(self.needs):
            pytest.skip("scripts/test --targets runs it")
        super().__init__(folder)
        self.channel.subdir = self.subdir
        self.defaults["target"] = {"platform": self.subdir}

    def with_real_python(self, version="3.11"):
        target = {"platform": self.subdir}
        self.channels.append(str(real.downloads(python=version, target=target) / "conda"))
        self.env["ENVPACK_CACHE_DIR"] = str(real.CACHE)
        self.defaults["python"] = version

    def there(self, *command, **options):
        """Runs one of the platform's programs."""
        return self.run(*self.emulator, *command, **options)

    def offline(self, *arguments, **options):
        return self.there(self.installer, *map(self.spell, arguments), **options)

    def spell(self, word):
        """A path as the platform writes it. Other words stay as they are."""
        return word

    def is_change(self, arguments):
        """Whether one of `changing_calls`, with the arguments that strace shows, may change the disk."""
        return True

    def double(self, name):
        """The bytes of tests/doubles/fake_NAME.cpp as one of the platform's libraries."""
        source = ROOT / f"tests/doubles/fake_{name}.cpp"
        key = sha256(source.read_bytes() + source.with_name("fault.hpp").read_bytes())[:8]
        command = [self.compiler.replace("gcc", "g++"), "-shared", "-s", *self.library_flags, source]
        folder = real.once(f"{self.subdir}-{key}", lambda to: run(*command, "-o", to / "double.dll"))
        return (folder / "double.dll").read_bytes()

    def compile(self, name, source, *flags):
        return compile_c(self / "compiled" / name, source, "-s", *flags, compiler=self.compiler)


class ArmBox(TargetBox):
    subdir, installer_name, needs = "linux-aarch64", "envpack-offline", "aarch64-linux-gnu-gcc"
    compiler, library_flags = needs, ["-fPIC", "-fno-exceptions"]
    qemu = TARGETS / subdir / "qemu-aarch64-static"
    changing_calls = ["renameat", "renameat2", "mkdirat", "unlinkat"]

    def __init__(self, folder):
        super().__init__(folder)
        self.env["QEMU_LD_PREFIX"] = "/usr/aarch64-linux-gnu"
        magic = r"\x7fELF\x02\x01\x01" + r"\x00" * 9 + r"\x02\x00\xb7\x00"
        mask = r"\xff" * 7 + r"\x00" * 9 + r"\xfe\xff\xff\xff"
        # The rule holds in this user namespace alone.
        place = "/proc/sys/fs/binfmt_misc"
        script = f'mount -t binfmt_misc none {place} && printf %s "$0" >{place}/register && exec "$@"'
        self.confined = ["unshare", "-Urmn", "sh", "-c", script, f"|arm|M||{magic}|{mask}|{self.qemu}|F"]
        self.starter = []
        self.emulator = self.confined


class WindowsBox(TargetBox):
    subdir, installer_name, needs = "win-64", "envpack-offline.exe", "wine"
    compiler, library_flags = "x86_64-w64-mingw32-gcc-posix", ["-static", "-fno-exceptions"]
    confined, starter = NO_NETWORK, ["wine"]
    emulator = [*confined, *starter]
    changing_calls = ["writev"]  # each is a request to Wine's server

    def __init__(self, folder):
        super().__init__(folder)
        self.env |= WINE

    def spell(self, word):
        if str(word).startswith(str(self.folder)):
            return "Z:" + str(word).replace("/", "\\")
        return word

    def is_change(self, arguments):
        """To make, write, move or remove a file, a Windows program first opens it for that."""
        parts = re.findall(r'iov_base=("(?:\\.|[^"\\])*")', arguments)
        if len(parts) != 3 or not parts[2].startswith('"/'):
            return False
        access, _sharing, disposition = struct.unpack_from("<3I", ast.literal_eval("b" + parts[0]), 12)
        generic_write, delete, file_open = 0x40000000, 0x10000, 1
        return bool(access & (generic_write | delete)) or disposition != file_open

    def batch(self, *lines, **options):
        """The lines that a batch file prints. It finds the prefix in the variable P."""
        (self / "test.bat").write_text("\r\n".join(["@echo off", *lines, ""]))
        env = {"P": self.spell(self.prefix)} | options.pop("env", {})
        return self.there("cmd", "/d", "/c", "test.bat", env=env, **options).stdout.splitlines()
