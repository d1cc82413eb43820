"""A tray's scan on disk, and taking it up again."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from ome_types import from_tiff, from_xml

from benches import Bench, Recording, drawn_slide
from helpers import discs, tiles_of
from slidescout import Plan
from slidescout.data import PlanOptions
from slidescout.data.reasons import ReasonCode
from slidescout.errors import BadImage, BadRequest, BadSettings
from slidescout.scanning import MicroscopeError, scan_tray
from slidescout_sim.scanner.microscope import SimulatedMicroscope

UM_PER_PX = 10


def scan(bench, out, microscope=None, **options):
    return list(scan_tray(microscope or bench.microscope(um_per_px=UM_PER_PX), bench.planner, out, **options))


def tile_files(folder):
    return sorted(folder.glob("*.ome.tif"))


def plan_in(folder):
    return Plan.model_validate_json((folder / "plan.json").read_bytes())


def contents(out):
    return {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}


class Jamming(SimulatedMicroscope):
    def take_image(self):
        if len(self.exposures) > 12:
            raise MicroscopeError("the stage is jammed")
        return super().take_image()


@pytest.fixture(scope="module")
def bench():
    return Bench(drawn_slide(), drawn_slide())


@pytest.fixture(scope="module")
def finished(bench, tmp_path_factory):
    out = tmp_path_factory.mktemp("tray")
    scan(bench, out)
    return out


@pytest.fixture
def out(finished, tmp_path):
    """A copy, for a test to change."""
    return shutil.copytree(finished, tmp_path / "out")


def test_each_slot_gets_a_folder_with_its_plans_tiles(finished):
    for slot in "AB":
        plan = plan_in(finished / slot)
        assert (plan.slot, len(tile_files(finished / slot))) == (slot, plan.estimate.tiles)


def test_a_tile_holds_its_own_position_and_pixel_size(finished):
    (image,) = from_tiff(tile_files(finished / "B")[3]).images
    (plane,) = image.pixels.planes
    assert [plane.position_x, plane.position_y] == tiles_of(plan_in(finished / "B"))[3].tolist()
    assert image.pixels.physical_size_x == UM_PER_PX


def test_the_companion_file_ties_all_the_tiles_into_one_set(finished):
    images = from_xml(finished / "A/tiles.companion.ome").images
    links = [image.pixels.tiff_data_blocks[0].uuid for image in images]
    tiles = [(path.name, from_tiff(path).uuid) for path in tile_files(finished / "A")]
    assert [(link.file_name, link.value) for link in links] == tiles


def test_tiles_agree_where_the_tile_configuration_says_that_they_overlap(finished):
    lines = re.findall(r"(\S+); ; \((.+), (.+)\)", (finished / "A/TileConfiguration.txt").read_text())
    laid = np.full((len(lines), 500, 500), np.nan)
    for layer, (name, x_px, y_px) in zip(laid, lines, strict=True):
        layer[round(float(y_px)) :, round(float(x_px)) :][:80, :80] = tifffile.imread(finished / "A" / name)[..., 1]
    overlaps = laid[:, (~np.isnan(laid)).sum(axis=0) > 1]
    assert np.nanstd(overlaps, axis=0).mean() < 0.25 * np.nanstd(overlaps)


def test_the_tray_goes_on_past_a_slide_that_cannot_be_focused(tmp_path):
    bench = Bench(drawn_slide(), drawn_slide())
    bench.tray.mounted[0].tissue[:] = False
    assert [(result.slot, result.verdict) for result in scan(bench, tmp_path)] == [("A", "review"), ("B", "ok")]


def test_one_slot_may_be_scanned_alone(bench, tmp_path):
    scan(bench, tmp_path, options=PlanOptions(slot="B"))
    assert [path.name for path in tmp_path.iterdir()] == ["B"]


def test_a_scan_that_a_device_ended_is_taken_up_where_it_stopped(bench, finished, tmp_path):
    with pytest.raises(MicroscopeError):
        scan(bench, tmp_path, bench.microscope(Jamming, um_per_px=UM_PER_PX))
    before = {path: path.stat().st_ino for path in tile_files(tmp_path / "A")}
    scan(bench, tmp_path)
    assert before and before == {path: path.stat().st_ino for path in before}
    assert len(tile_files(tmp_path / "A")) == len(tile_files(finished / "A"))


def test_a_finished_tray_is_not_scanned_again(bench, out):
    microscope = bench.microscope(Recording)
    assert [result.verdict for result in scan(bench, out, microscope)] == ["ok", "ok"]
    assert microscope.moves == []


def test_a_tile_that_was_removed_is_taken_again(bench, out):
    tile = tile_files(out / "B")[5]
    tile.unlink()
    scan(bench, out)
    assert tile.exists()


def test_the_same_tray_is_known_under_a_dimmer_lamp_and_fresh_noise(bench, out):
    noise = np.random.default_rng(0).normal(0, 2, bench.tray.preview.shape)
    assert len(scan(bench, out, preview=(0.9 * bench.tray.preview + noise).astype(np.uint8))) == 2


@pytest.mark.parametrize(
    "tissue", [discs((200, 125, 13)), discs((202, 125, 16)), discs()], ids=["smaller", "moved", "bare"]
)
def test_another_slide_in_a_scanned_slot_is_refused_before_anything_is_written(out, tissue):
    tile_files(out / "A")[0].unlink()
    before = contents(out)
    with pytest.raises(BadRequest, match="B holds a scan of another slide"):
        scan(Bench(drawn_slide(), drawn_slide(tissue)), out)
    assert contents(out) == before


def test_a_scan_is_not_taken_up_with_other_settings(out):
    with pytest.raises(BadRequest, match="other settings"):
        scan(Bench(drawn_slide(), drawn_slide(), scanner={"overlap": (0.2, 0.2)}), out)


def test_a_scan_is_not_taken_up_from_a_bad_preview(out):
    bench = Bench(drawn_slide(), drawn_slide())
    detect = bench.planner.detector.detect
    too_dark = [ReasonCode.TOO_DARK.because("the lamp is off")]
    bench.planner.detector.detect = lambda *picture: replace(detect(*picture), faults=too_dark)
    with pytest.raises(BadImage, match="the lamp is off"):
        scan(bench, out)


def test_a_tile_that_cannot_be_written_ends_the_scan_with_no_result(bench, out, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    tile_files(out / "A")[0].unlink()
    monkeypatch.setattr("slidescout.scanning.slide_folder.ome_tiff", full_disk)
    with pytest.raises(OSError, match="No space"):
        scan(bench, out)
    assert not (out / "A/result.json").exists()


@pytest.mark.parametrize(
    ("settings", "missing"), [({"calibration": None}, "calibration"), ({"scanner": {"z_travel_um": None}}, "z_travel")]
)
def test_settings_that_cannot_drive_a_stage_safely_are_refused(tmp_path, settings, missing):
    with pytest.raises(BadSettings, match=missing):
        scan(Bench(**settings), tmp_path)
