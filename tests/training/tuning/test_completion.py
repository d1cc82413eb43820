from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from helpers import ToldDetector, discs
from slidescout.data import Artifact
from slidescout.labelled import TISSUE, Labelled
from slidescout_training.data.dataset import Sample
from slidescout_training.tuning.completion import completed

SECTION = discs((300, 120, 40))
SPOT = discs((420, 60, 8))
LABEL = np.zeros_like(SECTION)
LABEL[:, :150] = True


class Start(ToldDetector):
    def detect(self, rgb, um_per_px):
        return replace(super().detect(rgb, um_per_px), slide=SimpleNamespace(glass=self.glass))


def artifacts(seen, marked=Artifact.UNSURE):
    """Of a slide with a section, once a model that sees this has filled them in."""
    image = np.full((*SECTION.shape, 3), 235, np.uint8)
    slide = Labelled(image, SECTION * np.uint8(TISSUE), np.full(SECTION.shape, marked, np.uint8), 100)
    (sample,) = completed([Sample("a", "all", slide)], Start({"tissue": SECTION, "not_glass": LABEL} | seen))
    return sample.slide.artifacts


def test_the_label_and_a_plausible_artifact_are_taken_from_the_model():
    assert (artifacts({"pen": SPOT}) == LABEL * Artifact.NOT_GLASS + SPOT * Artifact.PEN).all()


def test_what_covers_much_of_the_glass_is_the_look_and_no_artifact():
    assert not artifacts({"dirt": ~LABEL})[~LABEL].any()


def test_tissue_that_the_model_took_for_an_artifact_is_clean():
    crumb = discs((300, 120, 5))
    assert not artifacts({"tissue": SECTION & ~crumb, "dirt": crumb})[crumb].any()


def test_dark_matter_that_the_model_cannot_name_is_not_called_clean():
    darkness = np.dstack([64 + SPOT * np.uint8(150)] * 3)
    assert (artifacts({"darkness": darkness})[SPOT] == Artifact.UNSURE).all()


def test_nothing_is_believed_if_the_tissue_lies_off_the_glass_that_was_found():
    assert (artifacts({"not_glass": LABEL | SECTION}) == Artifact.UNSURE).all()


def test_the_labs_own_marks_stand():
    assert not artifacts({"pen": SPOT}, marked=0).any()
