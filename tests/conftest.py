import pytest

from daemons import daemon
from slidescout import Planner
from slidescout.files.encode import encode_png
from slidescout_sim.scanner.rack import Rack


@pytest.fixture(scope="session")
def planner():
    return Planner()


@pytest.fixture(scope="session")
def slide():
    """A drawn 4 MP slide with a section and a readable label."""
    return next(s for s in map(Rack(5).slide, range(50)) if (s.specimen, s.look) == ("section", "back-lit"))


@pytest.fixture(scope="session")
def slide_file(slide, tmp_path_factory):
    path = tmp_path_factory.mktemp("slide") / "slide.png"
    path.write_bytes(encode_png(slide.truth.image))
    return path


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with daemon(tmp_path_factory.mktemp("daemon")) as running:
        yield running
