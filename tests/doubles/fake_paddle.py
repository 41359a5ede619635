"""A test double for Paddle that gives the self-check's own answers. FAKE_PADDLE says what is wrong with it."""

import os
import sys
from types import SimpleNamespace as Space

__version__ = "2.6.2"
FAULT = os.environ.get("FAKE_PADDLE", "")
GPUS = 0 if FAULT == "no gpu" else len(os.environ.get("FAKE_GPUS", "75").split(","))
device = "cpu"


class Tensor:
    def same(self, *_, **__):
        return self

    reshape = sum = backward = flatten = __pow__ = __truediv__ = same
    grad = property(same)
    place = Space(is_gpu_place=lambda: device != "cpu" and FAULT != "falls back")

    def __float__(self):
        return sys.modules["__main__"].expected()[0]

    def tolist(self):
        factor = 2 if FAULT == "wrong" and device != "cpu" else 1
        return [factor * value for value in sys.modules["__main__"].expected()[1:]]


def set_device(name):
    global device
    device = name
    if FAULT == "no kernel" and name != "cpu":
        raise OSError("CUDA error(209), no kernel image is available for execution on the device")


def is_compiled_with_cuda():
    return FAULT != "cpu build"


def run_check():
    print("PaddlePaddle works well on 1 GPU.")
    print(
        "PaddlePaddle is installed successfully ONLY for single GPU!"
        if FAULT == "single"
        else f"PaddlePaddle works well on {GPUS} GPUs."
    )


to_tensor = matmul = Tensor().same
nn = Space(functional=Space(conv2d=to_tensor))
static = Space(cuda_places=lambda: range(GPUS))
utils = Space(run_check=run_check)
version = Space(cuda_version="11.8")
