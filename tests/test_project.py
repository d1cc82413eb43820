"""The project's own rules, and its docs' examples."""

import ast
import json
import re
import runpy
import sys

import pytest
import yaml

from helpers import ROOT, run
from slidescout import Config
from slidescout.settings import Calibration, Camera
from slidescout.settings.profiles import Profile
from slidescout_training.recipe import Recipe, load_recipe

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TRAINING_ONLY = {"slidescout_training", "torch", "onnx", "shapely", "openslide", "matplotlib"}


def imports_of(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                yield from [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("daemon", {*TRAINING_ONLY, "slidescout_sim"}),
        ("hardware_sim", TRAINING_ONLY),
    ],
)
def test_imports_run_one_way(folder, forbidden):
    found = set(imports_of(folder))
    assert found and not {name for name in found for bad in forbidden if f"{name}.".startswith(f"{bad}.")}


SPY = """
import importlib, os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "0"
@sys.addaudithook
def spy(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ["ORT_DISABLE_TELEMETRY"])
importlib.import_module(sys.argv[1])
"""


@pytest.mark.parametrize(
    "module", ["slidescout.detection.network", "slidescout_sim.run", "slidescout_training.export.to_onnx"]
)
def test_telemetry_is_off_before_onnxruntime_is_imported(module):
    assert set(run(sys.executable, "-c", SPY, module).stdout.split()) == {"1"}


def test_training_without_its_extra_says_what_to_install():
    code = "import sys; sys.modules['torch'] = None; from slidescout_training.cli import app; app(['fit'])"
    assert "[train]" in run(sys.executable, "-c", code, check=False).stderr


def blocks(language):
    found = [
        (page, block) for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)
    ]
    assert found
    return found


def test_the_docs_yaml_loads(tmp_path):
    for page, block in [*blocks("yaml"), (PAGES[0], (ROOT / "systemd/slidescout.yaml").read_text())]:
        (path := tmp_path / page.name).write_text(block)
        assert load_recipe(path, {}) if "data" in yaml.safe_load(block) else Config.load(path)


def test_the_docs_python_runs(tmp_path, monkeypatch, served, slide):
    monkeypatch.chdir(tmp_path)
    slide.truth.save(tmp_path / "preview.png")
    slide.truth.save(tmp_path / "slide.svs")
    for _, block in blocks("python"):
        scope = {"autofocus": lambda x, y: 5.0, "take_blank": print, "take_tile": print, "ask_operator": print}
        exec(block.replace("tcp://127.0.0.1:5599", served.endpoint), scope)


def test_every_setting_is_documented_and_every_page_is_linked():
    settings, training = ((ROOT / "docs" / name).read_text() for name in ("settings.md", "training.md"))
    for model in (Config, Profile, Calibration, Camera, type(Config().scanner), type(Config().service)):
        assert [key for key in model.model_fields if f"`{key}`" not in settings] == []
    assert [key for key in Recipe.model_fields if f"`{key}`" not in training] == []
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), (page, link)


def test_the_json_schemas_are_current():
    for name, schema in runpy.run_path(str(ROOT / "docs/schemas/generate.py"))["schemas"]().items():
        assert json.loads((ROOT / "docs/schemas" / name).read_text()) == schema
