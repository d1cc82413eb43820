"""Which class a place has: overlaps, what is ignored, fixed lists, and the masks that show it."""

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.utils.data import DataLoader

from scans import RING, TRIANGLE, annotate, check_classes, feature, raster, share
from slidescout.errors import BadSettings
from slidescout_training import PatchSampler
from slidescout_training.patches.areas import PolygonArea
from slidescout_training.patches.raster import Grid

OUTER = shapely.box(100, 100, 900, 900)
INNER = shapely.box(200, 200, 800, 800)
ISLAND = shapely.box(400, 400, 600, 600)
SPILLING = shapely.box(400, 300, 1000, 700)
BESIDE = shapely.box(700, 100, 1500, 900)


@pytest.mark.parametrize("as_masks", [False, True])
@pytest.mark.parametrize(
    ("drawn", "remains"),
    [
        ({"Tumor": OUTER, "Necrosis": INNER}, {"Tumor": OUTER - INNER, "Necrosis": INNER}),
        ({"Necrosis": SPILLING, "Tumor": OUTER}, {"Tumor": OUTER - SPILLING, "Necrosis": SPILLING}),
        ({"Tumor": OUTER, "Stroma": BESIDE}, {"Tumor": OUTER - BESIDE, "Stroma": BESIDE - OUTER}),
        ({"a": OUTER, "b": INNER, "c": ISLAND}, {"a": OUTER - INNER, "b": INNER - ISLAND, "c": ISLAND}),
        ({"Tumor": OUTER, "Ignore": INNER}, {"Tumor": OUTER - INNER}),
    ],
)
def test_a_place_has_one_class(scan, drawn, remains, as_masks):
    if as_masks:
        for cell_px, (label, shape) in zip((2, 4, 4), drawn.items(), strict=False):
            cv2.imwrite(str(scan.with_suffix(f".{label}.png")), raster(shape, cell_px) * np.uint8(255))
    else:
        annotate(scan, **drawn)
    check_classes(scan, remains)


def test_each_part_of_an_annotation_is_nested_or_not_by_itself(scan):
    scattered = ISLAND | shapely.box(1000, 100, 1500, 900)
    annotate(scan, Tumor=OUTER, Necrosis=scattered)
    check_classes(scan, {"Tumor": OUTER - ISLAND, "Necrosis": scattered})


def test_one_outline_with_two_classes_has_neither_and_is_listed(scan):
    annotate(scan, Tumor=OUTER, Stroma=OUTER, other=TRIANGLE)
    sampler = PatchSampler([scan], 16)
    assert sampler.classes == ["other"] and len(sampler.skipped) == 2


def test_qupaths_region_is_no_class_and_takes_nothing(scan):
    annotate(scan, feature("Region*", INNER), feature("Ignore*", SPILLING), Tumor=OUTER)
    check_classes(scan, {"Tumor": OUTER - SPILLING})


def test_what_is_ignored_is_no_background(scan):
    annotate(scan, feature("Region*", shapely.box(0, 0, 2048, 1024)), feature("Ignore*", OUTER))
    sampler = PatchSampler([scan], 16, epoch_size=200, min_score=1, background=True)
    assert max(share(OUTER, patch, 16) for patch in sampler) == 0


def test_a_starred_class_is_drawn_once_it_is_listed(scan):
    annotate(scan, feature("Region*", OUTER))
    check_classes(scan, {"Region*": OUTER}, classes=["Region*"])


def test_a_listed_class_keeps_its_index_where_another_is_absent(scan, caplog):
    annotate(scan, Tumor=OUTER)
    sampler = PatchSampler([scan], 16, epoch_size=20, classes=["Stroma", "Tumor", "Fat"])
    assert {(patch.label, patch.class_index) for patch in sampler} == {("Tumor", 1)}
    assert "no slide has these classes: Stroma, Fat" in caplog.text


def test_a_listed_class_keeps_its_index_whatever_the_weights(scan):
    annotate(scan, Tumor=OUTER, Stroma=TRIANGLE)
    sampler = PatchSampler([scan], 16, epoch_size=20, classes=["Stroma", "Tumor"], weights={"Tumor": 1})
    assert {patch.class_index for patch in sampler} == {1}


def test_merged_labels_are_one_class_and_take_nothing_from_each_other(scan):
    annotate(scan, TUMOR=OUTER, Necrosis=INNER)
    sampler = PatchSampler([scan], 700, epoch_size=5, min_score=0.9, classes={"lesion": ["Tumor", "Necrosis"]})
    assert {patch.label for patch in sampler} == {"lesion"}


def test_a_label_in_no_class_is_not_drawn_but_keeps_its_place(scan, caplog):
    annotate(scan, Tumor=OUTER, Necrosis=INNER)
    check_classes(scan, {"Tumor": OUTER - INNER}, classes=["Tumor"])
    assert "in no class, and are not drawn: Necrosis" in caplog.text


@pytest.mark.parametrize(
    ("classes", "cause"),
    [
        ("Tumor", "must look like"),
        ({"Tumor": "cancer"}, "must look like"),
        (["Tumor", "Tumor"], "twice"),
        ({"a": ["Tumor"], "b": ["tumor"]}, "in two classes"),
        (["Tumour"], "they have: Tumor"),
    ],
)
def test_a_bad_list_of_classes_is_refused(scan, classes, cause):
    annotate(scan, Tumor=OUTER)
    with pytest.raises(BadSettings, match=cause):
        PatchSampler([scan], classes=classes, exclude_glass=False)


def true_mask(patch, span_px, shapes):
    y, x = (np.indices(patch.mask.shape) + 0.5) * span_px / len(patch.mask)
    insides = [shapely.contains_xy(shape, patch.x + x, patch.y + y) for shape in shapes]
    return np.select(insides, range(len(shapes)), 255)


@pytest.mark.parametrize(("scale", "span_px"), [({}, 64), ({"level": 1}, 256), ({"um_per_px": 1.5}, 192)])
def test_a_mask_has_each_pixels_class(scan, scale, span_px):
    disc = shapely.Point(300.3, 400.6).buffer(150)
    annotate(scan, feature("Ignore*", ISLAND), ring=OUTER, disc=disc, unlisted=TRIANGLE)
    for patch in PatchSampler([scan], 64, epoch_size=40, min_score=0, masks=True, classes=["ring", "disc"], **scale):
        assert np.array_equal(patch.mask, true_mask(patch, span_px, [OUTER - disc - ISLAND, disc - ISLAND]))


def test_a_mask_from_a_coarser_mask_file_lies_right(scan):
    cv2.imwrite(str(scan.with_suffix(".ring.png")), raster(RING) * np.uint8(255))
    for patch in PatchSampler([scan], 128, epoch_size=40, min_score=0, masks=True):
        assert np.array_equal(patch.mask, true_mask(patch, 128, [RING]))


def test_in_a_mask_background_reaches_the_annotations_edges(scan):
    annotate(scan, feature("Ignore*", ISLAND), ring=RING)
    options = {"classes": ["ring", "background"], "background": True, "exclude_glass": False}
    for patch in PatchSampler([scan], 128, epoch_size=60, min_score=0, masks=True, **options):
        assert np.array_equal(patch.mask, true_mask(patch, 128, [RING, shapely.box(0, 0, 2048, 1024) - ISLAND]))


def test_a_loader_batches_the_masks(scan):
    annotate(scan, ring=RING)
    batch = next(iter(DataLoader(PatchSampler([scan], (24, 16), masks=True), 4)))
    assert batch.mask.shape == batch.image.shape[:3] == (4, 16, 24)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_any_polygon_is_filled_by_its_pixels_centres(seed):
    corners = np.random.default_rng(seed).uniform(-20, 60, (9, 2))
    polygon = shapely.make_valid(shapely.Polygon(corners), method="structure")
    canvas = np.zeros((30, 40), bool)
    PolygonArea("any", polygon).paint(canvas, Grid((0, 0), (1, 1)), True)
    assert np.array_equal(canvas, raster(polygon, 1, (40, 30)))
