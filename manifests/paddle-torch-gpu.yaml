# PaddlePaddle and PyTorch on one copy of CUDA 11.8, cuDNN 8 and NCCL.
name: paddle-torch-gpu
python: "3.10"
target:
  glibc: 2.17
  driver_cuda: 11.8
  gpus: [7.5, 8.0]
conda:
  packages: [pytorch=2.1.2=cuda*, cudatoolkit=11.8, cudnn=8, nccl, numpy<2]
pip:
  packages: [paddlepaddle-gpu==2.6.2]
exclude: ["**/*.a", "**/paddle/libs/libiomp5.so"] # beside PyTorch's OpenMP, Paddle's makes Python hang at exit
check:
  imports: [torch, paddle]
