# PyTorch 1.10 and Paddle 2.2 from a frozen pip list. The torch wheel carries its own CUDA, while Paddle opens
# cuBLAS and cuDNN by name, so conda supplies those.
name: torch-paddle-pip
python: 3.8
target:
  glibc: 2.17
  driver_cuda: 10.2
  gpus: [7.5]
conda:
  packages: [cudatoolkit=10.2, cudnn=7.6.5]
pip:
  requirements: [torch-paddle-pip.txt]
  # mirrors: [https://first.example/simple, https://second.example/simple, default]
check:
  imports: [torch, paddle, paddlenlp, transformers]

# To take cuDNN as one conda package from a mirror whose certificate does not verify, in place of `cudnn` above:
# archives:
#   - name: cudnn
#     urls: [https://mirror.example/anaconda/pkgs/main/linux-64/cudnn-7.6.5-cuda10.2_0.tar.bz2]
#     sha256: ...
# tls: {insecure_hosts: [mirror.example]}
