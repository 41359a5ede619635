"""Stops a program, kills it or makes a call fail at an exact system call, with strace."""

import contextlib
import os
import re
import signal
import subprocess
import time

import pytest

from support.sandbox import started

traced = pytest.mark.native("sanitizers do not run under strace or a memory limit")


def strace(*faults, log=os.devnull, only=None):
    """The words that go before a command. With `only`, just the calls on that file count."""
    injections = [word for fault in faults for word in ("-e", f"inject={fault}")]
    return ["strace", "-f", "-o", str(log), *(["-P", str(only)] if only else []), *injections]


@contextlib.contextmanager
def stopped(box, call, number, *command, only=None, also=()):
    """Runs the block while the program stands still after that call. Then `done` has its code and errors."""
    log = box / "home/stop.log"
    log.write_text("")
    words = [*strace(f"{call}:signal=STOP:when={number}", *also, log=log, only=only), *map(str, command)]
    options = {"cwd": box.folder, "env": box.env, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with started(*words, text=True, **options) as process:
        while not (found := re.search(r"^(\d+) +--- stopped by SIGSTOP", log.read_text(), re.M)):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        done = subprocess.CompletedProcess(words, None)
        try:
            yield done
        finally:
            os.kill(int(found[1]), signal.SIGCONT)
        done.stderr = process.stderr.read()
        done.returncode = process.wait()
