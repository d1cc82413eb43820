"""What must hold for any masks, camera, field and limits."""

import cv2
import numpy as np
import pytest

from helpers import blanks_of, cells_um, codes, discs, plan_of, points_of, tiles_of, within
from slidescout.imaging.geometry import transform
from slidescout.imaging.pieces import pieces_of

SHAPE = (150, 260)


def random_case(seed, pattern="tiles"):
    rng = np.random.default_rng(seed)

    def blobs(count, largest):
        return discs(*(rng.random((count, 3)) ** (1, 1, 3) * (*SHAPE[::-1], largest)), shape=SHAPE)

    masks = {"tissue": blobs(rng.integers(1, 14), 45), "pen": blobs(2, 9), "dirt": blobs(15, 2)}
    linear = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360) * (seed % 4 > 0), 50)[:, :2]
    linear = linear @ [[rng.choice([-1, 1]), rng.uniform(-0.1, 0.1) * (seed % 4 > 0)], [0, 1]]
    affine = np.column_stack([linear, rng.uniform(-5e4, 5e4, 2)])
    scanner = {
        "field_um": rng.uniform(300, 1800, 2).tolist(),
        "overlap": (rng.uniform(0, 0.4, 2) * (seed % 5 > 0)).tolist(),
        "fast_axis": "xy"[seed % 2],
        "pattern": pattern,
    }
    middle = transform(affine, np.array(SHAPE[::-1]))
    if seed % 3:
        scanner["travel_um"] = [*(middle - rng.uniform(2000, 12000, 2)), *(middle + rng.uniform(2000, 12000, 2))]
    if seed % 3 == 2:
        corner = middle + rng.uniform(-6000, 3000, 2)
        scanner["keep_out_um"] = [[*corner, *(corner + rng.uniform(200, 6000, 2))]]
    calibration = {"px_to_um": affine.tolist(), "image_size": (2 * SHAPE[1], 2 * SHAPE[0])}
    return masks, scanner, plan_of(masks, calibration=calibration, scanner=scanner)


def fits(centres, scanner):
    half, ok = np.divide(scanner["field_um"], 2), np.ones(len(centres), bool)
    if box := scanner.get("travel_um"):
        ok &= ((centres - half >= np.array(box[:2]) - 1e-6) & (centres + half <= np.array(box[2:]) + 1e-6)).all(axis=1)
    for box in scanner.get("keep_out_um", []):
        ok &= ((centres + half <= box[:2]) | (centres - half >= box[2:])).any(axis=1)
    return ok


@pytest.mark.parametrize("seed", range(90))
def test_any_plan_is_sound(seed):
    masks, scanner, plan = random_case(seed)
    tiles, field, tissue = tiles_of(plan), np.array(plan.field_um), cells_um(masks["tissue"], plan)

    missed = tissue[~within(tissue, tiles, field)]
    for offset in np.mgrid[-0.49:0.49:5j, -0.49:0.49:5j].reshape(2, -1).T:
        assert not fits(missed + offset * field, scanner).any(), "a field could have reached this tissue"
    if len(missed):
        boxes = np.array([piece.bounds_um for piece in plan.left_out if piece.reason == "out_of_reach"])
        assert (
            ((missed[:, None] >= boxes[:, :2] - 1) & (missed[:, None] <= boxes[:, 2:] + 1))
            .all(axis=2)
            .any(axis=1)
            .all()
        )
        assert plan.verdict == "review" and "out_of_reach" in codes(plan)

    assert len(np.unique(tiles, axis=0)) == len(tiles)
    assert fits(np.vstack([tiles, points_of(plan), blanks_of(plan)]), scanner).all()
    artifacts = cells_um(masks["pen"] | masks["dirt"], plan)
    assert within(points_of(plan), tissue, (150, 150)).all() and within(points_of(plan), tiles, field).all()
    assert not within(artifacts, points_of(plan), (400, 400)).any()
    assert not within(np.vstack([tissue, artifacts]), blanks_of(plan), field + 100).any()
    for region in plan.regions:
        outline = np.array(region.outline_um, np.float32)
        assert all(cv2.pointPolygonTest(outline, tile, False) > 0 for tile in region.tiles_um)

    if "travel_um" not in scanner:
        steps = (tiles - tiles[0]) / (field * np.subtract(1, scanner["overlap"]))
        assert np.abs(steps - steps.round()).max() < 1e-3


@pytest.mark.parametrize("seed", range(24))
def test_boxes_are_whole_disjoint_and_within_the_limits(seed):
    masks, scanner, plan = random_case(seed, "boxes")
    tiles, tissue = tiles_of(plan), cells_um(masks["tissue"], plan)
    assert fits(tiles, scanner).all() and len(np.unique(tiles, axis=0)) == len(tiles)
    assert within(tissue, tiles, plan.field_um).all() or "out_of_reach" in codes(plan)
    for region in plan.regions:
        xs, ys = map(set, zip(*region.tiles_um, strict=True))
        assert len(xs) * len(ys) == len(region.tiles_um) and len(region.outline_um) == 4


@pytest.mark.parametrize("seed", range(12))
def test_stripes_cover_what_the_tiles_do(seed):
    _, _, plan = random_case(seed, "stripes")
    for region in plan.regions:
        covered = np.zeros(len(region.tiles_um), int)
        for start, end in np.reshape(region.stripes_um, (-1, 2, 2)):
            assert start[1 - seed % 2] == end[1 - seed % 2]
            covered += within(np.array(region.tiles_um), [(start + end) / 2], np.abs(end - start))
        assert (covered >= 1).all()


@pytest.mark.parametrize("seed", range(10))
def test_pieces_agree_with_opencv(seed):
    mask = np.random.default_rng(seed).random((30, 41)) < seed / 9
    _, _, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    pieces = pieces_of(mask)
    assert np.array_equal(np.column_stack([pieces.boxes, pieces.areas]), stats[1:])
