from dataclasses import replace

import numpy as np
import pytest

from labs import lab_slide
from slidescout.data import Artifact
from slidescout.labelled import UNSURE_TISSUE
from slidescout_training.pictures import anonymous


@pytest.mark.parametrize("artifacts", [0, Artifact.UNSURE], ids=["other artifacts marked", "none marked"])
@pytest.mark.parametrize("rest", [0, UNSURE_TISSUE], ids=["annotated", "unconfirmed"])
def test_an_unmarked_label_cannot_be_read(artifacts, rest):
    slide = lab_slide(0)
    labels = np.maximum(slide.tissue_labels, rest)
    picture = anonymous(replace(slide, tissue_labels=labels, artifacts=np.full_like(labels, artifacts)))
    label = np.s_[30:-30, 20:150]
    assert np.abs(np.diff(slide.image[label].astype(int), axis=1)).max() > 40
    assert np.abs(np.diff(picture[label].astype(int), axis=1)).max() < 6
