"""Paddle's part of the self-check. selfcheck/python_steps.py says what a check script must do."""

from typing import Any, List, Optional


class Check:
    def __init__(self, paddle: Any) -> None:
        self.paddle = paddle
        self.cuda = ""
        if paddle.is_compiled_with_cuda():
            self.cuda = getattr(paddle.version, "cuda_version", "?")

    def count_gpus(self) -> int:
        return len(self.paddle.static.cuda_places())

    def train(self, network: Any, gpu: Optional[int]) -> List[float]:
        paddle = self.paddle
        paddle.set_device("cpu" if gpu is None else f"gpu:{gpu}")
        image = paddle.to_tensor([[network.image]], "float32")
        kernel = paddle.to_tensor([[network.kernel]], "float32", stop_gradient=False)
        weights = paddle.to_tensor(network.weights, "float32")
        features = paddle.nn.functional.conv2d(image, kernel).reshape([1, 4])
        loss = (paddle.matmul(features, weights) ** 2).sum() / 2
        loss.backward()
        if loss.place.is_gpu_place() != (gpu is not None):
            raise RuntimeError(f"it ran on {loss.place}")
        return [float(loss), *kernel.grad.flatten().tolist()]

    def check_several_gpus(self) -> None:
        self.paddle.utils.run_check()
