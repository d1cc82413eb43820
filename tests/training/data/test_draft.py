from pathlib import Path
from shutil import copy
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pytest

from helpers import run
from slidescout.data import Artifact
from slidescout_training import read_annotation
from slidescout_training.data.annotation import open_annotation
from slidescout_training.data.layers.open_raster import read_open_raster

KRITA = Path(__file__).parent / "krita"


@pytest.fixture(scope="module")
def draft(tmp_path_factory, slide_file):
    out = tmp_path_factory.mktemp("drafts")
    run("slidescout-train", "draft", slide_file, "--out", out, "--artifacts")
    return out / "slide.ora"


def test_a_draft_holds_the_preview_and_what_the_model_found(draft, slide):
    drafted = read_annotation(draft)
    assert np.array_equal(drafted.image, slide.truth.image)
    assert (drafted.tissue == slide.truth.tissue).mean() > 0.98
    assert drafted.artifacts[500, 300] == Artifact.NOT_GLASS


def test_a_new_draft_is_unedited(draft):
    assert open_annotation(draft).is_unedited_draft


def test_a_draft_is_found_by_the_name_that_it_had_as_a_tiff(draft):
    assert read_annotation(draft.with_suffix(".tif")).tissue.any()


def test_a_draft_opens_with_named_translucent_layers_over_a_locked_preview(draft):
    with ZipFile(draft) as archive:
        stack = ElementTree.fromstring(archive.read("stack.xml")).find("stack")
    preview, *masks = reversed(stack)
    assert [layer.get("name") for layer in masks] == ["mask", "pen", "bubble", "dirt", "edge", "label"]
    assert all(0.2 < float(layer.get("opacity")) < 0.6 for layer in masks)
    assert preview.get("edit-locked") == masks[0].get("selected") == "true"


def test_the_mask_is_coloured(draft):
    rgba = read_open_raster(draft)[1].pixels
    assert np.ptp(rgba[rgba[..., 3] > 0, :3], axis=1).min() > 100


def test_no_slide_that_is_annotated_gets_a_draft(tmp_path, slide_file):
    corrections = {"a.ora": "painted.ora", "b.kra": "painted.kra", "c.tif": "rebuilt.tif"}
    for name, source in corrections.items():
        copy(KRITA / source, tmp_path / name)
        copy(slide_file, (tmp_path / name).with_suffix(".png"))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run("slidescout-train", "draft", *tmp_path.glob("*.png"), "--out", tmp_path, check=False)
    assert done.returncode == 1 and done.stderr.count("left alone") == len(corrections)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
