# aeon, which needs an older Python and pandas than the other peers.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - aeon
  - pytorch-cpu
  - fastapi
  - uvicorn
  - httptools
  - uvloop
  - statsmodels
