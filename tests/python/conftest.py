from pathlib import Path

import numpy as np
import polyvis as pv
import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def cube():
    """Vertices and outward quads, from 0 to 1. Faces 0 to 5 are at x = 0, x = 1, y = 0, y = 1, z = 0 and z = 1."""
    vertices = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)], float)
    return vertices, np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])


@pytest.fixture
def scene(cube):
    made = pv.Scene(*cube)
    made.prepare()
    return made


@pytest.fixture(scope="session")
def rays():
    random = np.random.default_rng(1)
    origins = random.uniform(-2, 3, (600, 3))
    return origins, random.uniform(-0.3, 1.3, (600, 3)) - origins
