"""The project's own rules, and its docs' examples."""

import json
import re
import runpy
import sys
from typing import get_args

import pytest
import yaml

from daemons import daemon
from examples import blocks_of, run_examples
from helpers import ROOT, run
from slidescout import Config
from slidescout.data.surface import Height, OutlierCause, PieceFit, RegionHeights, Rejected, Surface, SurfaceReasonCode
from slidescout.settings import Calibration, Camera, Scanner
from slidescout.settings.profiles import Profile
from slidescout.settings.review import ReviewSettings
from slidescout.settings.service import Service
from slidescout_training.recipe import Recipe, load_recipe

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

SPY = """
import importlib, os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "0"
@sys.addaudithook
def spy(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ["ORT_DISABLE_TELEMETRY"])
importlib.import_module(sys.argv[1])
"""

WITHOUT_SHAPELY = """
import sys
sys.modules["shapely"] = None
try:
    from slidescout_training import PatchSampler
except ImportError as error:
    print(error.__notes__)
"""


@pytest.mark.parametrize(
    "module", ["slidescout.detection.network", "slidescout_sim.run", "slidescout_training.export.to_onnx"]
)
def test_telemetry_is_off_before_onnxruntime_is_imported(module):
    assert set(run(sys.executable, "-c", SPY, module).stdout.split()) == {"1"}


def test_training_without_its_extra_says_what_to_install():
    code = "import sys; sys.modules['torch'] = None; from slidescout_training.cli import app; app(['fit'])"
    assert "[train]" in run(sys.executable, "-c", code, check=False).stderr


def test_importing_the_sampler_without_its_extra_says_what_to_install():
    assert "slidescout[train]" in run(sys.executable, "-c", WITHOUT_SHAPELY).stdout


def test_the_docs_yaml_loads(tmp_path):
    blocks = [block for page in PAGES for block in blocks_of(page, "yaml")]
    assert blocks
    path = tmp_path / "example.yaml"
    for block in [*blocks, (ROOT / "systemd/slidescout.yaml").read_text()]:
        path.write_text(block)
        if "data" in yaml.safe_load(block):
            load_recipe(path, {})
        else:
            Config.load(path)


def test_the_docs_python_runs(tmp_path, monkeypatch, slide):
    monkeypatch.chdir(tmp_path)
    blocks = [block for page in PAGES for block in blocks_of(page, "python")]
    with daemon(tmp_path / "daemon", review={"folder": "kept"}) as served:
        run_examples(blocks, served.endpoint, slide.truth, tmp_path)


@pytest.mark.parametrize(
    ("record", "page"),
    [
        *((record, "settings.md") for record in (Config, Profile, Calibration, Camera, Scanner, Service)),
        (ReviewSettings, "settings.md"),
        *((record, "focus-surface.md") for record in (Surface, Height, RegionHeights, PieceFit, Rejected)),
        (Recipe, "training.md"),
    ],
)
def test_every_key_is_documented(record, page):
    text = (ROOT / "docs" / page).read_text()
    assert [key for key in record.model_fields if f"`{key}`" not in text] == []


def test_every_reason_of_a_surface_is_documented():
    text = (ROOT / "docs/focus-surface.md").read_text()
    codes = get_args(SurfaceReasonCode) + get_args(OutlierCause)
    assert [code for code in codes if f"| `{code}` |" not in text] == []


def test_the_readme_links_every_page():
    readme, *pages = PAGES
    assert [page.name for page in pages if f"docs/{page.name}" not in readme.read_text()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_json_schemas_are_current():
    for name, schema in runpy.run_path(str(ROOT / "docs/schemas/generate.py"))["schemas"]().items():
        assert json.loads((ROOT / "docs/schemas" / name).read_text()) == schema
