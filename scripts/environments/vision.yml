# For the images of ./dev bench: torchvision is a peer, and scikit-image has the photographs.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - numpy
  - pillow
  - pytorch-cpu
  - scikit-image
  - torchvision=*=cpu*
