# The Python linters of ./dev lint. New versions bring new findings, so they are pinned.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - mypy=2.3.0
  - ruff=0.16.9

  # mypy reads the types of what the code imports.
  - numpy=2
  - types-protobuf
