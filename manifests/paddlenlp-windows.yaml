# PaddleNLP on Windows 10 and Python 3.7. This Paddle is built for CUDA 10.2 and cuDNN 7.6.5.
name: paddlenlp-windows
python: 3.7
target:
  platform: win-64
  driver: 441.22
  gpus: [6.1]
conda:
  packages: [vcomp14] # Paddle's mkldnn.dll links it.
pip:
  packages: [paddlepaddle-gpu==2.4.2, paddlenlp==2.5.2]
archives:
  - name: cudnn
    path: cudnn-10.2-windows10-x64-v7.6.5.32.zip # NVIDIA's download needs a login, so save it beside this file.
check:
  imports: [paddle, paddlenlp]
