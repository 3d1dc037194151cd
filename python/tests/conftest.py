import os
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def in_checkout():
    os.chdir(Path(__file__).parents[2])
