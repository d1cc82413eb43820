import copy
import csv
import pickle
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
from scans import PIXELS, RING, TISSUE_ENDS_X, TRIANGLE, annotate, share
from slidescout.errors import BadSettings
from slidescout_training import PatchSampler


@pytest.fixture
def wsi(scan):
    annotate(scan, ring=RING, triangle=TRIANGLE)
    return scan


@pytest.mark.parametrize(("level", "side"), [(0, 32), (1, 128)])
def test_patches_reach_the_score(wsi, level, side):
    for patch in PatchSampler([wsi], 32, epoch_size=200, min_score=0.8, level=level):
        assert patch.score == pytest.approx(share({"ring": RING, "triangle": TRIANGLE}[patch.label], patch, side))
        assert patch.score >= 0.8


def test_a_patch_unpacks_into_seven_fields(wsi):
    image, _, _, _, x, y, _ = PatchSampler([wsi], 32)[0]
    assert np.array_equal(image, PIXELS[y : y + 32, x : x + 32])


@pytest.mark.parametrize(("weights", "expected"), [(None, 500), ({"ring": 1, "triangle": 4}, 200)])
def test_classes_are_equal_or_weighted_whatever_their_area(wsi, weights, expected):
    drawn = Counter(patch.label for patch in PatchSampler([wsi], 8, weights=weights))
    assert drawn["ring"] == pytest.approx(expected, abs=50)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weights": {"rign": 1}}, "no slide has the class 'rign'"),
        ({"weights": {"ring": float("nan")}}, "must be a number"),
        ({"weights": {"ring": 0}}, "nothing to draw from"),
        ({"annotations": "nowhere"}, "does not exist"),
    ],
)
def test_bad_arguments_are_refused(wsi, options, cause):
    with pytest.raises(BadSettings, match=cause):
        PatchSampler([wsi], **options)


@pytest.mark.parametrize("exclude_glass", [True, False])
def test_glass_is_excluded_unless_it_is_wanted(scan, exclude_glass):
    annotate(scan, wide=shapely.box(1000, 0, 2048, 1024))
    furthest_x = max(patch.x for patch in PatchSampler([scan], 16, exclude_glass=exclude_glass))
    assert (furthest_x < TISSUE_ENDS_X) == exclude_glass


def test_background_is_the_tissue_that_is_not_annotated(scan):
    annotate(scan, wide=shapely.box(1000, 0, 2048, 1024))
    assert max(patch.x for patch in PatchSampler([scan], 16, background=True, weights={"background": 1})) < 1000


def test_pure_background_holds_no_annotation_however_thin(scan):
    threads = shapely.union_all([shapely.box(x, 0, x + 0.2, 1024) for x in range(50, 1600, 50)])
    annotate(scan, thread=threads)
    sampler = PatchSampler([scan], 16, epoch_size=200, min_score=1, background=True, weights={"background": 1})
    assert max(share(threads, patch, 16) for patch in sampler) == 0


def test_an_annotation_that_is_too_small_gives_a_message(scan):
    annotate(scan, ring=RING, dot=shapely.box(1000, 100, 1020, 120))
    with pytest.raises(BadSettings, match=r"'dot' annotation at x 1010, y 110 gives no 64 x 64 patch .* 0\.5"):
        PatchSampler([scan], 64)


def test_a_sampler_that_is_in_use_can_be_sent_to_a_spawned_worker(wsi):
    sampler = PatchSampler([wsi], 16, masks=True)
    patch = sampler[3]
    np.testing.assert_equal(pickle.loads(pickle.dumps(sampler))[3], patch)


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


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_persistent_workers_follow_the_epoch(wsi, start):
    sampler = PatchSampler([wsi], 8, epoch_size=4)
    loader = DataLoader(sampler, 4, num_workers=1, persistent_workers=True, multiprocessing_context=start)
    for epoch in range(2):
        sampler.set_epoch(epoch)
        (batch,) = loader
        assert batch.x.tolist() == [patch.x for patch in sampler]


def test_a_copy_has_its_own_epoch(wsi):
    sampler = PatchSampler([wsi], 8)
    sampler.set_epoch(3)
    twin = copy.deepcopy(sampler)
    sampler.set_epoch(4)
    assert twin.epoch == 3


PEAK = """
import re, sys
from slidescout_training import PatchSampler
assert len([patch.x for patch in PatchSampler([sys.argv[1]], 256, epoch_size=300)]) == 300
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def test_memory_does_not_grow_with_a_40000_pixel_slide(tmp_path):
    tissue, glass = (imagecodecs.jpeg8_encode(cv2.resize(PIXELS[:8, x : x + 8], (512, 512))) for x in (0, 2000))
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


def test_the_command_writes_patches_masks_and_an_index_in_which_text_stays_text(tmp_path, scan):
    annotate(scan, **{"=1+1": RING, "a": TRIANGLE})
    out = tmp_path / "out"
    options = "--count 5 --size 64 --min-score 1 --um-per-px 1 --masks --class other --class @both=a,=1+1"
    run("slidescout-train", "patches", scan, *options.split(), "--out", out)
    rows = list(csv.DictReader((out / "index.csv").read_text().splitlines()))
    assert [(row["class"], row["score"]) for row in rows] == [("'@both", "1.0")] * 5
    assert (out / "classes.csv").read_text().splitlines() == ["index,class", "0,other", "1,'@both"]
    file = out / rows[0]["file"]
    assert cv2.imread(str(file)).shape == (64, 64, 3)
    assert np.array_equal(cv2.imread(str(file.with_suffix(".classes.png")), cv2.IMREAD_UNCHANGED), np.ones((64, 64)))
