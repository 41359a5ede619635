# Paddle on CUDA 11.6, cuDNN 8.4 and NCCL. PyPI's Paddle 2.3.2 is built for CUDA 10.2 and cuDNN 7; its nearest
# build for CUDA 11 is 2.5.0, which links OpenSSL 1.1.
name: paddle-cuda116
python: 3.8
target:
  glibc: 2.17
  driver_cuda: 11.6
  gpus: [7.0]
conda:
  packages: [cudatoolkit=11.6, cudnn=8.4, nccl>=2.7, openssl=1.1]
pip:
  packages: [paddlepaddle-gpu==2.5.0, tqdm==4.64.1, protobuf==3.20.*, PyYAML, python-Levenshtein]
check:
  imports: [paddle, yaml, Levenshtein]

# For 2.3.2 on CUDA 11.6, take it from Paddle's own page:
# pip:
#   find_links: [https://paddle.example/whl/linux/mkl/avx/stable.html]
#   packages: [paddlepaddle-gpu==2.3.2.post116, ...]
