"""PyTorch's part of the self-check. selfcheck/python_steps.py says what a check script must do."""

from typing import Any, List, Optional


class Check:
    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.cuda = torch.version.cuda or ""

    def count_gpus(self) -> int:
        self.torch.cuda.init()  # raises an error with the cause, where device_count would only give 0
        return int(self.torch.cuda.device_count())

    def train(self, network: Any, gpu: Optional[int]) -> List[float]:
        torch = self.torch
        device = "cpu" if gpu is None else f"cuda:{gpu}"
        image = torch.tensor([[network.image]], device=device)
        kernel = torch.tensor([[network.kernel]], device=device, requires_grad=True)
        weights = torch.tensor(network.weights, device=device)
        features = torch.nn.functional.conv2d(image, kernel).reshape(1, 4)
        loss = (torch.matmul(features, weights) ** 2).sum() / 2
        loss.backward()
        if loss.is_cuda != (gpu is not None):
            raise RuntimeError(f"it ran on {loss.device}")
        return [loss.item(), *kernel.grad.flatten().tolist()]
