import numpy as np
import pytest
import tifffile

from helpers import run
from slidescout.data import Artifact
from slidescout.errors import BadSettings
from slidescout.labelled.manifest import Entry, read_manifest
from slidescout_training import read_annotation
from slidescout_training.data.annotation import layered_tiff
from slidescout_training.data.dataset import split

IMAGE = np.random.default_rng(0).integers(0, 256, (100, 120, 3), np.uint8)
TOP, LEFT = np.indices((100, 120)) < 30


def test_further_layers_are_artifacts_by_their_names(tmp_path):
    (path := tmp_path / "a.tif").write_bytes(layered_tiff(IMAGE, {"mask": TOP, "Felt Pen 2": LEFT, "Bubbles": TOP}))
    slide = read_annotation(path)
    assert (slide.image == IMAGE).all() and (slide.tissue == TOP).all()
    assert (slide.artifacts == np.where(LEFT, Artifact.PEN, TOP * Artifact.BUBBLE)).all()
    path.write_bytes(layered_tiff(IMAGE, {"mask": TOP, "Layer 3": LEFT}))
    with pytest.raises(BadSettings, match="'Layer 3' must be named"):
        read_annotation(path)


def test_artifacts_that_were_not_marked_are_unknown_not_absent(tmp_path):
    (path := tmp_path / "a.tif").write_bytes(layered_tiff(IMAGE, {"mask": TOP}))
    assert (read_annotation(path).artifacts == Artifact.UNSURE).all()


def test_a_flattened_file_is_refused_with_the_remedy(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE)
    with pytest.raises(BadSettings, match="Flatten"):
        read_annotation(tmp_path / "a.tif")


def test_a_draft_reads_back_and_is_never_replaced(tmp_path, slide, slide_file):
    command = ("slidescout-train", "draft", slide_file, "--out", tmp_path, "--artifacts")
    run(*command)
    drafted = read_annotation(tmp_path / "slide.tif")
    assert (drafted.image == slide.truth.image).all() and (drafted.tissue == slide.truth.tissue).mean() > 0.98
    assert (drafted.artifacts[500, 300] == Artifact.NOT_GLASS).all()
    assert "left alone" in run(*command, check=False).stderr


def test_a_manifest_reads_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "a.png").touch()
    (tmp_path / "manifest.csv").write_text("\ufeffFile;Split;um_per_px;note\r\na.png;Test;21,65;x\r\n;;;\r\n")
    assert read_manifest(tmp_path) == [Entry(file=tmp_path / "a.png", split="test", case="a.png", um_per_px=21.65)]


def test_no_case_is_in_two_splits():
    entries = [Entry(file=f"{n}.png", case=str(n // 3)) for n in range(150)]
    splits = split(entries, 0.2, 0.2)
    assert [len(part) for part in splits] == [96, 24, 30]
    assert sum(len({entry.case for entry in part}) for part in splits) == 50
    with pytest.raises(BadSettings, match="both"):
        split([*entries, Entry(file="x.png", case="0", split="test")], 0, 0.2)
