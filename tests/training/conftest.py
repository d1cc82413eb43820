import pytest

from labs import annotate


@pytest.fixture(scope="session")
def annotated(tmp_path_factory):
    """Five slides, to read only."""
    return annotate(tmp_path_factory.mktemp("annotated"))
