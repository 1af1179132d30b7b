import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("LIDWATCH_DATA")
    if not folder:
        pytest.skip("LIDWATCH_DATA does not name the real data")
    return Path(folder)
