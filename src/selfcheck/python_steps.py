"""The self-check's steps that run in the environment's own Python, 3.6 or later.

A framework's check script, from known/checks/, arrives as an argument. It defines a class `Check`, made from the
imported module, which has:

    cuda                   the CUDA version of the build, "?" if it does not say, or "" for a CPU build
    count_gpus()           how many GPUs the framework finds, or None if it cannot count them
    train(network, gpu)    one forward and backward pass of `Network`, on the CPU if `gpu` is None; it returns
                           the loss, and then the loss's gradient for the kernel
    check_several_gpus()   only if the framework's row has a `multi_gpu_check`
"""

import importlib.util
import os
import sys
from typing import Any, Dict, List

LONGEST_ERROR = 2000  # characters
DEEPEST_ORIGIN = 20  # modules


class Network:
    """A 3x3 convolution over one 4x4 image, a dot product, and half its square as the loss."""

    image = [[(3 * row + 5 * column) % 7 / 4 for column in range(4)] for row in range(4)]
    kernel = [[(row - 2 * column + 2) / 8 for column in range(3)] for row in range(3)]
    weights = [[1.0], [-0.5], [0.25], [2.0]]


def report(key: str, value: object) -> None:
    line = "\nenvpack:{}={}\n".format(key, " ".join(str(value).splitlines()))
    os.write(1, line.encode("utf-8", "surrogateescape"))


def report_libraries() -> None:
    """Name the libraries that this process has loaded."""
    if os.name == "nt" or not os.path.exists("/proc/self/maps"):
        return
    with open("/proc/self/maps", encoding="utf-8", errors="surrogateescape") as maps:
        files = {line[line.find("/") :].strip() for line in maps if "/lib" in line}
    for file in sorted(files):
        report("loaded", file)


def report_foreign_modules() -> None:
    """Name the top-level modules that came from a PYTHONPATH folder outside the prefix."""
    prefix = os.path.realpath(sys.prefix) + os.sep
    search_path = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    folders = tuple(os.path.realpath(folder) + os.sep for folder in search_path if folder)
    if not folders:
        return
    for name, module in sorted(sys.modules.items()):
        if "." in name:
            continue
        origin = getattr(module, "__dict__", {}).get("__file__")  # getattr would wake a lazy module
        if not isinstance(origin, str):
            continue
        origin = os.path.realpath(origin)
        if origin.startswith(folders) and not origin.startswith(prefix):
            report("foreign", f"{name} ({origin})")


def report_origin(error: BaseException) -> None:
    """Name the modules that the error passed through, innermost last."""
    trace = error.__traceback__
    names: List[str] = []
    while trace is not None:
        name = str(trace.tb_frame.f_globals.get("__name__", ""))
        if name not in ("", "__main__", "builtins") and "importlib" not in name and name not in names[-1:]:
            names.append(name)
        trace = trace.tb_next
    for name in names[-DEEPEST_ORIGIN:]:
        report("raised_in", name)


def start(frameworks: List[str]) -> None:
    report("version", sys.version.split()[0])
    report("prefix", sys.prefix)
    for name in frameworks:
        found = importlib.util.find_spec(name)
        if found is not None and found.has_location:
            report("framework", name)


def import_module(name: str) -> Any:
    __import__(name)
    version = vars(sys.modules[name]).get("__version__", "")
    report("version", version if isinstance(version, str) else "")
    return sys.modules[name]


def slope_for_tap(i: int, j: int) -> float:
    """How fast the dot product grows with the kernel's element at row `i` and column `j`."""
    slope = 0.0
    for row in range(2):
        for column in range(2):
            slope += Network.weights[2 * row + column][0] * Network.image[row + i][column + j]
    return slope


def expected() -> List[float]:
    """The loss, then its gradient for the kernel, worked out with no framework."""
    taps = [(i, j) for i in range(3) for j in range(3)]
    slopes = [slope_for_tap(i, j) for i, j in taps]
    output = sum(Network.kernel[i][j] * slopes[3 * i + j] for i, j in taps)
    return [output * output / 2] + [output * slope for slope in slopes]


def compare(found: List[float], wanted: List[float]) -> None:
    for i, right in enumerate(wanted):
        if not abs(found[i] - right) <= 0.01 * abs(right):  # TF32 keeps three digits; NaN must fail too
            raise ArithmeticError(f"wrong result: value {i} is {found[i]} instead of {right}")


def use_zlib(zlib: Any) -> bool:
    data = bytes(range(256)) * 64
    return bool(zlib.decompress(zlib.compress(data)) == data and zlib.crc32(b"123456789") == 0xCBF43926)


def use_ssl(ssl: Any) -> bool:
    """Start a handshake in memory, and look at what the client would send."""
    sent = ssl.MemoryBIO()
    client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_bio(
        ssl.MemoryBIO(), sent, server_hostname="a.invalid"
    )
    try:
        client.do_handshake()
    except ssl.SSLWantReadError:
        return b"a.invalid" in sent.read()
    return False


def use_sqlite3(sqlite3: Any) -> bool:
    return bool(sqlite3.connect(":memory:").execute("select 6 * 7").fetchall() == [(42,)])


def imports_alone(name: str) -> bool:
    import subprocess  # not at the top, where what it loads could hide a clash

    quiet = subprocess.DEVNULL
    return subprocess.call([sys.executable, "-c", "import " + name], stdout=quiet, stderr=quiet) == 0


def use_standard_modules() -> None:
    """A framework's own copy of a library can break the module of Python's that is loaded after it."""
    for name, use in (("zlib", use_zlib), ("ssl", use_ssl), ("sqlite3", use_sqlite3)):
        report("using", name)
        try:
            module = importlib.import_module(name)
        except ImportError:
            if imports_alone(name):
                raise
            continue  # this Python has never had it
        if not use(module):
            raise ArithmeticError("wrong result")
    report("standard_modules", "right")


def load_check(name: str, script: str) -> Any:
    module = import_module(name)
    definitions: Dict[str, Any] = {}
    exec(script, definitions)
    try:
        return definitions["Check"](module)
    except AttributeError:
        report("foreign_api", "yes")
        raise


def train(name: str, script: str, gpus: int) -> None:
    framework = load_check(name, script)
    report("cuda", framework.cuda)
    report("build", "cuda" if framework.cuda else "cpu")
    report("packages", os.path.dirname(os.path.dirname(sys.modules[name].__file__ or "")))
    use_standard_modules()
    on_cpu = framework.train(Network, None)
    compare(on_cpu, expected())
    report("cpu", "right")
    if gpus == 0 or not framework.cuda:
        return
    found = framework.count_gpus()
    for gpu in range(gpus if found is None else min(gpus, found)):
        report("device", gpu)
        compare(framework.train(Network, gpu), on_cpu)
        report("right", gpu)


def run_step(step: str, arguments: List[str]) -> None:
    if step == "start":
        start(arguments)
    elif step == "train":
        name, script, gpus = arguments
        train(name, script, int(gpus))
    elif step == "several-gpus":
        name, script = arguments
        load_check(name, script).check_several_gpus()
    else:  # "import"
        for name in arguments:
            import_module(name)


def main() -> int:
    sys.path[:] = [folder for folder in sys.path if folder]  # not the working folder
    step, arguments = sys.argv[1], sys.argv[2:]
    del sys.argv[1:]  # some modules parse them when imported
    try:
        run_step(step, arguments)
        report("done", "yes")
    except BaseException as error:  # SystemExit too: an import that exits has not worked
        report("error", f"{type(error).__name__}: {error}"[:LONGEST_ERROR])
        report_origin(error)
        return 1
    finally:
        report_libraries()
        report_foreign_modules()
    return 0


if __name__ == "__main__":
    sys.exit(main())
