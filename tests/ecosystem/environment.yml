# The outside programs that the ecosystem tests and the benchmark run against.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytest

  # The reference.
  - tensorflow-cpu=2.19.1
  - tensorflow-metadata

  # Readers of Arrow.
  - pyarrow
  - polars
  - python-duckdb
  - pyspark=4.1
  - openjdk=17

  # The Open Inference client, with the two packages that its HTTP half needs.
  - tritonclient
  - gevent
  - geventhttpclient

  # For s3:// in exampled.open.
  - s3fs

  # For the recipe with images.
  - pillow

  # For /openapi.json.
  - openapi-spec-validator

  # What the Python package needs to run, and to build without a network.
  - numpy
  - protobuf
  - pip
  - setuptools
