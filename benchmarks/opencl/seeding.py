"""A plugin for pyopencl's tests, which seeds the random numbers that they leave to chance, so that runs compare."""

import random

import numpy as np

_generator, _seed = np.random.default_rng, random.Random.seed
np.random.default_rng = lambda seed=None: _generator(0 if seed is None else seed)
random.Random.seed = lambda own, seed=None, version=2: _seed(own, 0 if seed is None else seed, version)  # type: ignore
random.seed(0)
np.random.seed(0)
