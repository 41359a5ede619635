# PyTorch 1.10.1 and Paddle 2.2.1 on conda's CUDA 10.2 and cuDNN. conda-forge has no Paddle, no CUDA build of that
# PyTorch for Python 3.8 and no torchaudio of that age, so the frameworks come from PyPI.
name: torch-paddle-conda
python: 3.8
target:
  glibc: 2.17
  driver_cuda: 10.2
  gpus: [7.5]
conda:
  packages: [cudatoolkit=10.2, cudnn=7.6.5, numpy<1.24]
pip:
  packages: [torch==1.10.1, torchvision==0.11.2, torchaudio==0.10.1, paddlepaddle-gpu==2.2.1, protobuf<3.21]
check:
  imports: [torch, torchvision, torchaudio, paddle]

# With the frameworks' own channels, leave out `pip` and write:
# conda:
#   channels:
#     - {name: pytorch, mirrors: [https://mirror.example/anaconda/cloud/pytorch]}
#     - {name: Paddle, mirrors: [https://mirror.example/anaconda/cloud/Paddle]}
#     - https://mirror.example/anaconda/pkgs/main
#   packages: [pytorch=1.10.1, torchvision, torchaudio, cudatoolkit=10.2, cudnn=7.6.5, paddlepaddle-gpu=2.2.1]
