# PyTorch, Lightning and JAX, for ./dev test-ecosystem. Beside TensorFlow, PyTorch would
# replace the BLAS that that runs on.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - numpy
  - protobuf
  - pytorch-cpu
  - torchdata
  - lightning
  - jax
