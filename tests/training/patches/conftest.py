from shutil import copy

import pytest

from scans import write_pyramid


@pytest.fixture(scope="session")
def bare_scan(tmp_path_factory):
    return write_pyramid(tmp_path_factory.mktemp("scan") / "a.tif", um_per_px=0.5)


@pytest.fixture
def scan(tmp_path, bare_scan):
    """Two levels, and no annotation yet. The suffix leaves `a.tif` free for a mask."""
    return copy(bare_scan, tmp_path / "a.svs")
