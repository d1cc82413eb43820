import pytest

from daemons import daemon
from drawn import BARCODE, ordinary_slide, photographed
from slidescout import Planner
from slidescout.files.encode import encode_png
from slidescout_sim.scanner.rack import Slide


@pytest.fixture(scope="session")
def planner():
    return Planner()


@pytest.fixture(scope="session")
def slide():
    """A drawn 4 MP slide with a section and a readable label."""
    canvas = ordinary_slide(0, um_per_px=21.65, frame_mm=(75, 25))
    return Slide("slide", "section", "back-lit", BARCODE, photographed(canvas))


@pytest.fixture(scope="session")
def slide_file(slide, tmp_path_factory):
    path = tmp_path_factory.mktemp("slide") / "slide.png"
    path.write_bytes(encode_png(slide.truth.image))
    return path


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with daemon(tmp_path_factory.mktemp("daemon")) as running:
        yield running
