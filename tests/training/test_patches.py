import csv
import json
import sys
from collections import Counter

import cv2
import imagecodecs
import numpy as np
import pytest
import shapely
import tifffile
from torch.utils.data import DataLoader

from helpers import run
from slidescout.errors import BadSettings
from slidescout_training import PatchSampler

RING = shapely.box(100, 100, 900, 900) - shapely.box(350, 350, 650, 650)
TRIANGLE = shapely.Polygon([(1000, 100), (1500, 150), (1200, 900)])


def annotate(slide, **shapes):
    features = [
        {"type": "Feature", "geometry": shape.__geo_interface__, "properties": {"classification": {"name": name}}}
        for name, shape in shapes.items()
    ]
    slide.with_suffix(".geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))


@pytest.fixture(scope="module")
def pixels():
    picture = np.full((1024, 2048, 3), 240, np.uint8)
    picture[:, :1600] = np.random.default_rng(0).integers(80, 180, (1024, 1600, 3))
    return picture


@pytest.fixture
def wsi(tmp_path, pixels):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(pixels, tile=(256, 256))
        tiff.write(pixels[::4, ::4], tile=(256, 256), subfiletype=1)
    annotate(tmp_path / "a.tif", ring=RING, triangle=TRIANGLE)
    return tmp_path / "a.tif"


def share(shape, patch, side):
    return (shape & shapely.box(patch.x, patch.y, patch.x + side, patch.y + side)).area / side**2


@pytest.mark.parametrize(("level", "side"), [(0, 32), (1, 128)])
def test_patches_reach_the_score_and_show_the_slide(wsi, pixels, level, side):
    for patch in PatchSampler([wsi], 32, epoch_size=200, min_score=0.8, level=level):
        assert patch.score == pytest.approx(share({"ring": RING, "triangle": TRIANGLE}[patch.label], patch, side))
        assert patch.score >= 0.8 and patch.image.shape == (32, 32, 3)
        assert level or (patch.image == pixels[patch.y : patch.y + 32, patch.x : patch.x + 32]).all()


def test_classes_are_equal_or_weighted_whatever_their_area(wsi):
    for weights, expected in ((None, 500), ({"ring": 1, "triangle": 4}, 200)):
        drawn = Counter(patch.label for patch in PatchSampler([wsi], 8, weights=weights))
        assert drawn["ring"] == pytest.approx(expected, abs=50)
    with pytest.raises(BadSettings, match="no slide has the class 'rign'"):
        PatchSampler([wsi], weights={"rign": 1})


def test_asap_xml_and_masks_have_holes_too(tmp_path, pixels):
    def annotation(group, shape):
        corners = (f'<Coordinate Order="{n}" X="{x:.0f},0" Y="{y}"/>' for n, (x, y) in enumerate(shape.coords))
        inner = f"<Coordinates>{''.join(corners)}</Coordinates>"
        return f'<Annotation Type="Polygon" PartOfGroup="{group}">{inner}</Annotation>'

    body = annotation("ring", RING.exterior) + annotation("Exclusion", RING.interiors[0])
    (tmp_path / "x.xml").write_text(f"<ASAP_Annotations><Annotations>{body}</Annotations></ASAP_Annotations>")
    y, x = np.indices((512, 1024)) * 2 + 1
    cv2.imwrite(str(tmp_path / "m.ring.png"), shapely.contains_xy(RING, x, y) * np.uint8(255))
    for name in ("x.bmp", "m.bmp"):
        cv2.imwrite(str(tmp_path / name), pixels)
        for patch in PatchSampler([tmp_path / name], 101, epoch_size=100, min_score=0.7):
            assert (
                patch.label == "ring" and patch.score == pytest.approx(share(RING, patch, 101)) and patch.score >= 0.7
            )


def test_glass_is_excluded_unless_it_is_wanted_and_background_is_the_rest(wsi):
    annotate(wsi, wide=shapely.box(1000, 0, 2048, 1024))
    assert (
        max(patch.x for patch in PatchSampler([wsi], 16))
        < 1600
        < max(p.x for p in PatchSampler([wsi], 16, exclude_glass=False))
    )
    assert max(p.x for p in PatchSampler([wsi], 16, background=True, weights={"background": 1})) < 1000


def test_an_annotation_that_is_too_small_gives_a_message(wsi):
    annotate(wsi, ring=RING, dot=shapely.box(1000, 100, 1020, 120))
    with pytest.raises(BadSettings, match=r"'dot' annotation at x 1010, y 110 gives no 64 x 64 patch .* 0\.5"):
        PatchSampler([wsi], 64)


def test_the_stream_depends_on_seed_epoch_and_rank_but_not_on_workers(wsi):
    def stream(workers=0, epoch=0, **options):
        sampler = PatchSampler([wsi], 8, epoch_size=24, **options)
        sampler.set_epoch(epoch)
        batches = DataLoader(sampler, 4, num_workers=workers)
        return [
            row
            for b in batches
            for row in zip(b.x.tolist(), b.y.tolist(), b.image.sum((1, 2, 3)).tolist(), strict=True)
        ]

    assert stream(seed=0) == stream(workers=2, seed=0)
    assert len({*stream(), *stream(seed=1), *stream(epoch=1)}) == 72
    assert len({*stream(rank=0, world_size=2), *stream(rank=1, world_size=2)}) == 48


PEAK = """
import re, sys
from slidescout_training import PatchSampler
assert len([patch.x for patch in PatchSampler([sys.argv[1]], 256, epoch_size=300)]) == 300
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def test_memory_does_not_grow_with_a_40000_pixel_slide(tmp_path, pixels):
    tissue, glass = (imagecodecs.jpeg8_encode(cv2.resize(pixels[:8, x : x + 8], (512, 512))) for x in (0, 2000))
    peaks_mb = []
    for side in (4096, 40_960):
        with tifffile.TiffWriter(tmp_path / f"{side}.tif", bigtiff=True) as tiff:
            for size in (side, 2048):
                tiles = (tissue if n % (size // 512) < size // 1024 else glass for n in range((size // 512) ** 2))
                tiff.write(
                    tiles,
                    shape=(size, size, 3),
                    dtype="u1",
                    tile=(512, 512),
                    compression="jpeg",
                    subfiletype=size != side,
                )
        peaks_mb.append(int(run(sys.executable, "-c", PEAK, tmp_path / f"{side}.tif").stdout) / 1024)
    assert peaks_mb[1] < peaks_mb[0] + 40


def test_the_command_writes_an_index_in_which_text_stays_text(tmp_path, wsi):
    annotate(wsi, **{"=1+1": RING})
    run(
        "slidescout-train",
        "patches",
        wsi,
        "--count",
        5,
        "--size",
        64,
        "--min-score",
        1,
        "--seed",
        0,
        "--out",
        tmp_path / "out",
    )
    rows = list(csv.DictReader((tmp_path / "out/index.csv").read_text().splitlines()))
    assert [(row["class"], row["score"]) for row in rows] == [("'=1+1", "1.0")] * 5
    assert cv2.imread(str(tmp_path / "out" / rows[0]["file"])).shape == (64, 64, 3)
