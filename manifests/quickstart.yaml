# The smallest useful environment: Python, one conda package and one wheel.
name: quickstart
python: 3.11
target:
  glibc: 2.17
conda:
  packages: [pyyaml]
pip:
  packages: [tqdm]
check:
  imports: [yaml, tqdm]
  commands: [tqdm --version]
