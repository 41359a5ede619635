# PyTorch 1.10 and Paddle 2.2 on conda's CUDA 10.2. conda-forge's nearest CUDA 10.2 build of PyTorch is 1.10.0
# for Python 3.7. It has no Paddle, nor a torchvision or torchaudio to match, so those come from PyPI.
name: torch-paddle-conda
python: 3.7
target:
  glibc: 2.17
  driver_cuda: 10.2
  gpus: [7.5]
conda:
  packages: [pytorch=1.10.0=cuda102*, cudatoolkit=10.2, cudnn=7.6.5]
pip:
  packages: [paddlepaddle-gpu==2.2.1, protobuf<3.21, torchvision==0.11.1, torchaudio==0.10.0]
check:
  imports: [torch, torchvision, torchaudio, paddle]

# With the frameworks' own channels, leave out `pip` and write:
# python: 3.8
# conda:
#   channels:
#     - {name: pytorch, mirrors: [https://mirror.example/anaconda/cloud/pytorch]}
#     - {name: Paddle, mirrors: [https://mirror.example/anaconda/cloud/Paddle]}
#     - https://mirror.example/anaconda/pkgs/main
#   packages: [pytorch=1.10.1, torchvision, torchaudio, cudatoolkit=10.2, cudnn=7.6.5, paddlepaddle-gpu=2.2.1]
