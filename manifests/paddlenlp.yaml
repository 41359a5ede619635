# PaddleNLP on Python 3.7. It does not import without Paddle, which it does not declare.
name: paddlenlp
python: 3.7
target:
  glibc: 2.17
  driver_cuda: 10.2
  gpus: [6.1]
conda:
  packages: [cudatoolkit=10.2, cudnn=7.6.5]
pip:
  packages: [paddlepaddle-gpu==2.3.2, paddlenlp==2.3.7]
check:
  imports: [paddle, paddlenlp]
