import os
import shutil
from collections import Counter

import pytest

pytest.register_assert_rewrite("support")

from support import real  # noqa: E402
from support.accounts import shared_server  # noqa: E402
from support.hub import Hub  # noqa: E402
from support.sandbox import SANITIZED, Sandbox  # noqa: E402
from support.server import Server  # noqa: E402
from support.targets import ArmBox, WindowsBox, running_wine  # noqa: E402


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Sanitizers make a test three times as slow, so CI gives them one in sixteen of each file's tests."""
    seen = Counter()
    for item in items:
        if not any(item.get_closest_marker(name) for name in ("heavy", "native", "slow", "thinned")):
            if seen[item.path] % 16 == 0:
                item.add_marker("sampled")
            seen[item.path] += 1


def pytest_runtest_setup(item):
    if SANITIZED and (mark := item.get_closest_marker("native")):
        pytest.skip(mark.args[0])


@pytest.fixture
def box(tmp_path):
    """For generated packages alone."""
    yield Sandbox(tmp_path)
    shutil.rmtree(tmp_path, ignore_errors=True)


@pytest.fixture
def pybox(tmp_path):
    """Its manifests also get conda-forge's Python 3.11, and may ask for its numpy."""
    sandbox = Sandbox(tmp_path, real.CACHE)
    sandbox.real = real.python_and_numpy()
    sandbox.channels.append(str(sandbox.real / "conda"))
    sandbox.defaults |= {
        "python": "3.11",
        "target": {"glibc": "2.17"},
        "exclude": ["/include", "/share/terminfo", "/share/man"],
    }
    yield sandbox
    shutil.rmtree(tmp_path, ignore_errors=True)


@pytest.fixture
def solvebox(box):
    """For tests that only resolve. Its Python 3.11 cannot run, which saves installing one."""
    box.channel.add("python", "3.11.9", files={"bin/python": "not a program"})
    box.defaults["python"] = "3.11"
    # uv would otherwise start every Python on PATH, on each run.
    solvers = [os.path.dirname(shutil.which(name)) for name in ("uv", "micromamba")]
    box.env["PATH"] = ":".join(["/usr/bin", *solvers])
    return box


@pytest.fixture
def arm(tmp_path):
    """It builds for linux-aarch64, and installs under QEMU."""
    yield ArmBox(tmp_path)
    shutil.rmtree(tmp_path, ignore_errors=True)


@pytest.fixture(scope="module")
def wine():
    with running_wine():
        yield


@pytest.fixture
def windows(tmp_path, request):
    """It builds for win-64, and installs under Wine."""
    sandbox = WindowsBox(tmp_path)
    request.getfixturevalue("wine")
    yield sandbox
    shutil.rmtree(tmp_path, ignore_errors=True)


@pytest.fixture(params=["arm", "windows"])
def other(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def shared():
    """For commands that other users run."""
    with shared_server() as made:
        yield made


@pytest.fixture
def serve():
    servers = []

    def start(*arguments, **options):
        servers.append(Server(*arguments, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def hub(box):
    """The box's commands take it for the Hugging Face Hub."""
    server = Hub(box / "hub")
    box.env["HF_ENDPOINT"] = server.url
    yield server
    server.close()
