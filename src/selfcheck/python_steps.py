"""The self-check's steps that run in the environment's own Python, 3.6 or later."""

import importlib.util
import os
import sys
from typing import Any, List

# The network: a 3x3 convolution over one 4x4 image, a dot product, and half its square as the loss.
IMAGE = [[(3 * row + 5 * column) % 7 / 4 for column in range(4)] for row in range(4)]
KERNEL = [[(row - 2 * column + 2) / 8 for column in range(3)] for row in range(3)]
WEIGHTS = [[1.0], [-0.5], [0.25], [2.0]]


def report(key: str, value: object) -> None:
    line = "\nenvpack:{}={}\n".format(key, " ".join(str(value).splitlines()))
    os.write(1, line.encode("utf-8", "surrogateescape"))


def report_origins() -> None:
    """Name the loaded libraries, and the modules that came from a PYTHONPATH folder outside the prefix."""
    if os.path.exists("/proc/self/maps"):
        with open("/proc/self/maps", encoding="utf-8", errors="surrogateescape") as maps:
            for file in sorted({line[line.find("/") :].strip() for line in maps if "/lib" in line}):
                report("loaded", file)
    prefix = os.path.realpath(sys.prefix) + os.sep
    folders = [os.path.realpath(f) + os.sep for f in os.environ.get("PYTHONPATH", "").split(os.pathsep) if f]
    if not folders:
        return
    for name, module in sorted(sys.modules.items()):
        origin = None if "." in name else getattr(module, "__dict__", {}).get("__file__")
        if isinstance(origin, str):
            origin = os.path.realpath(origin)
            if origin.startswith(tuple(folders)) and not origin.startswith(prefix):
                report("foreign", f"{name} ({origin})")


def start() -> None:
    report("version", sys.version.split()[0])
    report("prefix", sys.prefix)
    for name in ("torch", "paddle"):
        found = importlib.util.find_spec(name)
        if found is not None and found.has_location:
            report("framework", name)


def import_module(name: str) -> Any:
    __import__(name)
    version = vars(sys.modules[name]).get("__version__", "")
    report("version", version if isinstance(version, str) else "")
    return sys.modules[name]


def expected() -> List[float]:
    """The loss, then its gradient for the kernel, worked out by hand."""
    places = [(row, column, WEIGHTS[2 * row + column][0]) for row in range(2) for column in range(2)]
    taps = [(i, j) for i in range(3) for j in range(3)]
    slopes = [sum(weight * IMAGE[row + i][column + j] for row, column, weight in places) for i, j in taps]
    output = sum(KERNEL[i][j] * slopes[3 * i + j] for i, j in taps)
    return [output * output / 2] + [output * slope for slope in slopes]


class Torch:
    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.cuda = torch.version.cuda or ""

    def count_gpus(self) -> int:
        self.torch.cuda.init()  # says why, where device_count would only give 0
        return int(self.torch.cuda.device_count())

    def train(self, gpu: int) -> List[float]:
        torch, device = self.torch, "cpu" if gpu < 0 else f"cuda:{gpu}"
        kernel = torch.tensor([[KERNEL]], device=device, requires_grad=True)
        features = torch.nn.functional.conv2d(torch.tensor([[IMAGE]], device=device), kernel).reshape(1, 4)
        loss = (torch.matmul(features, torch.tensor(WEIGHTS, device=device)) ** 2).sum() / 2
        loss.backward()
        if loss.is_cuda != (gpu >= 0):
            raise RuntimeError(f"it ran on {loss.device}")
        return [loss.item(), *kernel.grad.flatten().tolist()]


class Paddle:
    def __init__(self, paddle: Any) -> None:
        self.paddle = paddle
        self.cuda = getattr(paddle.version, "cuda_version", "?") if paddle.is_compiled_with_cuda() else ""

    def count_gpus(self) -> int:
        return len(self.paddle.static.cuda_places())

    def train(self, gpu: int) -> List[float]:
        paddle = self.paddle
        paddle.set_device("cpu" if gpu < 0 else f"gpu:{gpu}")
        kernel = paddle.to_tensor([[KERNEL]], "float32", stop_gradient=False)
        features = paddle.nn.functional.conv2d(paddle.to_tensor([[IMAGE]], "float32"), kernel).reshape([1, 4])
        loss = (paddle.matmul(features, paddle.to_tensor(WEIGHTS, "float32")) ** 2).sum() / 2
        loss.backward()
        if loss.place.is_gpu_place() != (gpu >= 0):
            raise RuntimeError(f"it ran on {loss.place}")
        return [float(loss), *kernel.grad.flatten().tolist()]


def compare(found: List[float], wanted: List[float]) -> None:
    for i, right in enumerate(wanted):
        if not abs(found[i] - right) <= 0.01 * abs(right):  # TF32 keeps three digits
            raise ArithmeticError(f"wrong result: value {i} is {found[i]} instead of {right}")


def train(name: str, gpus: int) -> None:
    module = import_module(name)
    try:
        framework = Torch(module) if name == "torch" else Paddle(module)
    except AttributeError:
        report("foreign_api", "yes")
        raise
    report("cuda", framework.cuda)
    on_cpu = framework.train(-1)
    compare(on_cpu, expected())
    report("cpu", "right")
    for gpu in range(min(gpus, framework.count_gpus()) if gpus and framework.cuda else 0):
        report("device", gpu)
        compare(framework.train(gpu), on_cpu)
        report("right", gpu)


def main() -> int:
    sys.path[:] = [folder for folder in sys.path if folder]  # not the working folder
    step, arguments = sys.argv[1], sys.argv[2:]
    del sys.argv[1:]  # some modules parse them when imported
    try:
        if step == "start":
            start()
        elif step == "train":
            train(arguments[0], int(arguments[1]))
        elif step == "paddle-run-check":
            import_module("paddle").utils.run_check()
        else:
            for name in arguments:
                import_module(name)
        report("done", "yes")
    except BaseException as error:  # SystemExit too: an import that exits has not worked
        report("error", f"{type(error).__name__}: {error}"[:2000])
        return 1
    finally:
        report_origins()
    return 0


if __name__ == "__main__":
    sys.exit(main())
