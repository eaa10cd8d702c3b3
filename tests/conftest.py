import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of published data sets, which the project does not hold."""
    folder = os.environ.get("KRANZ_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("KRANZ_TEST_DATA does not name a folder of the published data")
    return Path(folder)
