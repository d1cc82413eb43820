import cv2
import numpy as np
import pytest

from slidescout.data import Artifact
from slidescout.labelled.slide import Labelled
from slidescout_training import OverlayAugmenter, OverlayBank
from slidescout_training.overlays.bank import Overlay
from slidescout_training.overlays.settings import OverlaySettings

OFF = dict.fromkeys(("scale", "rotate_degrees", "hue", "scratch", "perlin_fade", "intensity", "alpha"))
OFF |= {"mirror": False, "count": (1, 1), "chance": 1}
BLUE = np.full((40, 60, 3), (40, 90, 200), np.uint8)


def glass(image):
    return Labelled(image, np.zeros(image.shape[:2], np.uint8), np.zeros(image.shape[:2], np.uint8), 50)


def laid(picture, on=(40, 60), seed=0, kind="pen", **settings):
    slide = glass(np.full((*on, 3), 255, np.uint8) if isinstance(on, tuple) else on)
    bank = OverlayBank([Overlay.of(kind, picture, np.ones(picture.shape[:2], bool), 50)])
    return OverlayAugmenter(bank, OverlaySettings(**OFF | settings), seed)(slide)


def test_the_subtraction_rule_is_exact():
    preview, overlay = np.random.default_rng(0).integers(0, 256, (2, 40, 60, 3), np.uint8)
    assert (laid(overlay, preview).image == np.maximum(0, preview.astype(int) + overlay - 255)).all()


def test_each_axis_is_placed_or_cropped_on_its_own():
    ramp = np.dstack([np.tile(np.arange(60, dtype=np.uint8), (40, 1))] * 3)
    seen = set()
    for seed in range(200):
        slide = laid(ramp, (43, 57), seed)
        _, top, width, height = cv2.boundingRect(slide.artifacts)
        assert (width, height) == (57, 40)
        seen.add((top, slide.image[top, 0, 0]))
    assert seen == {(top, first) for top in range(4) for first in range(4)}


@pytest.mark.parametrize("seed", range(8))
def test_turning_and_scaling_crop_nothing_and_add_nothing(seed):
    slide = laid(BLUE, (200, 200), seed, rotate_degrees=(0, 359), scale=(1.25, 1.25), mirror=True)
    assert (255 - slide.image[..., 0]).sum() / 215 == pytest.approx(40 * 60 * 1.25**2, rel=0.03)
    assert (slide.image[slide.artifacts == 0] == 255).all()


def test_mirroring_gives_all_four_ways():
    picture = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    seen = {laid(picture, seed=seed, mirror=True).image.tobytes() for seed in range(30)}
    assert seen == {picture[::y, ::x].tobytes() for y in (1, -1) for x in (1, -1)}


def test_hue_keeps_saturation_and_value_and_is_for_pen_alone():
    before, after = (
        cv2.cvtColor(p, cv2.COLOR_RGB2HSV)[0, 0].astype(int) for p in (BLUE, laid(BLUE, hue=(30, 30)).image)
    )
    assert after[0] == 30 and np.abs(after - before)[1:].max() <= 1
    assert (laid(BLUE, kind="dirt", hue=(30, 30), intensity=(0.3, 0.3)).image == BLUE).all()


def test_intensity_and_alpha_multiply_the_ink():
    assert 255 - laid(BLUE, intensity=(0.36, 0.36)).image[0, 0, 0] == round(215 * 0.6)
    assert 255 - laid(BLUE, alpha=(0.2, 0.2)).image[0, 0, 0] == round(215 * 0.2)


@pytest.mark.parametrize("settings", [{"scratch": {"lines": (3, 3)}}, {"perlin_fade": {"threshold": 0.5}}])
def test_scratches_and_fading_take_ink_from_a_part(settings):
    image = laid(BLUE, **settings).image
    assert (image >= BLUE).all() and 0.02 < (image > BLUE).mean() < 0.95


def test_the_bank_carries_neither_glass_colour_nor_tissue():
    slide = glass(np.full((200, 200, 3), (240, 220, 180), np.uint8))
    slide.image[:, 100:], slide.tissue_labels[:, 100:] = (200, 60, 150), 255
    slide.image[80:110] //= 2
    slide.artifacts[80:110] = Artifact.PEN
    (overlay,) = OverlayBank.build([slide]).by_kind["pen"]
    ink = overlay.pixels[overlay.pixels[..., 3] > 0][:, :3]
    assert np.abs(ink - 127.5).max() <= 1 and 30 * 90 < len(ink) <= 30 * 100


def test_the_augmenter_is_seeded_and_respects_kinds_and_masks(slide):
    truth, bank = slide.truth.at_scale(80), OverlayBank.build(drawn=3)
    original = truth.image.copy()
    first, second = (OverlayAugmenter(bank, seed=0)(truth, ["bubble"]) for _ in range(2))
    assert (first.image == second.image).all() and (truth.image == original).all()
    assert (first.tissue == truth.tissue).all() and first.marked[truth.marked].all()
    assert set(first.artifacts[first.artifacts != truth.artifacts]) == {Artifact.BUBBLE}
