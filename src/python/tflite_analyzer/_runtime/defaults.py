"""How a model is run for a profile, unless the caller says otherwise."""

RUNS = 20
WARMUP = 3
THREADS = 1
XNNPACK = True
SEED = 0
TIMEOUT = 600  # seconds for each run; the first includes loading the model
