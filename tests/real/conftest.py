import pytest

from helpers import SHARED


@pytest.fixture(scope="session", autouse=True)
def data():
    assert (SHARED / "data/manifest.csv").exists(), f"the real images are not in {SHARED}: set SLIDESCOUT_SHARED"
    return SHARED / "data"
