# The clients of Google Cloud Storage and the Hugging Face Hub, for ./dev test-ecosystem.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - gcsfs
  - huggingface_hub
  - numpy
