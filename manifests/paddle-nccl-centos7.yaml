# Paddle on four Tesla T4 under CentOS 7.9, whose driver runs CUDA up to 11.1. PyPI's Paddle 2.3.2 is built for
# CUDA 10.2, which that driver runs too. The self-check's all-reduce takes the place of nccl-tests.
name: paddle-nccl-centos7
python: 3.8
target:
  glibc: 2.17
  driver_cuda: 11.1
  gpus: [7.5]
conda:
  packages: [cudatoolkit=10.2, cudnn=7.6.5, nccl]
pip:
  packages: [paddlepaddle-gpu==2.3.2, numpy<1.24]
check:
  imports: [paddle]

# For the CUDA 11.1 build from Paddle's own page, with NCCL 2.8.4 from NVIDIA's RPM (no root is needed):
# conda:
#   packages: [cudatoolkit=11.1, cudnn=8.1]
# pip:
#   find_links: [https://paddle.example/whl/linux/mkl/avx/stable.html]
#   packages: [paddlepaddle-gpu==2.3.2.post111, numpy<1.24]
# archives:
#   - {name: nccl, urls: [https://nvidia.example/rhel7/x86_64/libnccl-2.8.4-1+cuda11.1.x86_64.rpm]}
