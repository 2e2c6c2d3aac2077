# The peers that `make bench` and `make check-peers` run beside linewise.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu
  - jax
  - jaxlib=*=cpu*
  - onnx
  - onnxruntime
  - scikit-learn
  - safetensors
  - scipy
  - statsmodels
  - pandas
