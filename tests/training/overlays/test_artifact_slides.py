import numpy as np
import pytest

from labs import train_command
from slidescout.errors import BadSettings
from slidescout_training.data.annotation import layered_tiff
from slidescout_training.overlays.artifact_slides import cut_from_folder

STROKE = np.zeros((100, 200), bool)
STROKE[40:60, 30:170] = True


def dirty_slide(path, layers):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = np.full((*STROKE.shape, 3), 240, np.uint8)
    image[STROKE] = 120
    path.write_bytes(layered_tiff(image, layers))
    return path


def kinds(folder, **options):
    return sorted(overlay.kind for overlay in cut_from_folder(folder, 50, 50, **options))


def test_a_two_layer_slide_gives_an_overlay_of_its_folders_kind(tmp_path):
    dirty_slide(tmp_path / "Bubbles/a.tif", {"mask": STROKE})
    (overlay,) = cut_from_folder(tmp_path, 50, 50)
    ink = overlay.pixels[overlay.pixels[..., 3] > 0][:, :3]
    assert overlay.kind == "bubble" and len(ink) == STROKE.sum() and np.abs(ink - 127.5).max() <= 1


def test_slides_with_artifact_layers_need_no_such_folder(tmp_path):
    dirty_slide(tmp_path / "a.tif", {"mask": np.zeros_like(STROKE), "pen": STROKE})
    assert kinds(tmp_path) == ["pen"]


def test_nothing_is_cut_from_a_slide_that_is_scored(tmp_path):
    for name, kind in {"trained": "pen", "tested": "dirt", "held": "bubble"}.items():
        dirty_slide(tmp_path / f"{name}.tif", {"mask": np.zeros_like(STROKE), kind: STROKE})
    (tmp_path / "manifest.csv").write_text("file,split\ntrained.tif,train\ntested.tif,test\nheld.tif,train")
    assert kinds(tmp_path, held_out=[tmp_path / "held.tif"]) == ["pen"]


@pytest.mark.parametrize(("name", "words"), [("a.tif", "no artifact on bare glass"), ("ink/a.tif", "must be named")])
def test_a_slide_of_no_known_kind_is_refused(tmp_path, name, words):
    dirty_slide(tmp_path / name, {"mask": STROKE})
    with pytest.raises(BadSettings, match=words):
        kinds(tmp_path)


def test_the_contact_sheet_draws_on_artifact_slides(tmp_path, annotated):
    dirty_slide(tmp_path / "dirty/pen/a.tif", {"mask": STROKE})
    options = ["--artifact-slides", tmp_path / "dirty", "--count", 4, "--drawn", 2, "--um-per-px", 100]
    output = train_command("overlays", annotated, "--out", tmp_path / "sheet.jpg", *options).stdout
    assert "2 bubble" in output and "3 pen" in output and (tmp_path / "sheet.jpg").read_bytes().startswith(b"\xff\xd8")
