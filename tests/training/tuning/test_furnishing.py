from dataclasses import replace

import numpy as np
import pytest

from labs import lab_slide
from slidescout.data import Artifact
from slidescout_training.data.dataset import Sample
from slidescout_training.data.scenes import SceneMaker
from slidescout_training.recipe import load_recipe
from slidescout_training.tuning.furnishing import Furnisher


def scene(maker, slide, seed):
    recipe = load_recipe(None, {"data": "d", "out": "o"})
    return maker([Sample("a", "all", slide)], recipe).real(np.random.default_rng(seed)).slide


@pytest.fixture(scope="module", params=range(3))
def scenes(request):
    """One scene, as it is and furnished."""
    return scene(SceneMaker, lab_slide(0), request.param), scene(Furnisher, lab_slide(0), request.param)


def test_tissue_is_added_where_the_picture_darkens(scenes):
    plain, furnished = scenes
    added = furnished.tissue & ~plain.tissue
    assert added.any() and furnished.image[added].mean() < 0.97 * plain.image[added].mean()


def test_the_labs_own_tissue_stays_marked(scenes):
    plain, furnished = scenes
    assert furnished.tissue[plain.tissue].all()


def test_nothing_is_laid_on_the_label_or_the_holder(scenes):
    plain, furnished = scenes
    off_glass = plain.artifacts == Artifact.NOT_GLASS
    assert (furnished.image == plain.image)[off_glass].all() and not furnished.tissue_labels[off_glass].any()


def test_a_grey_camera_sees_the_additions_in_grey():
    grey = replace(lab_slide(0), image=lab_slide(0).image[..., [1, 1, 1]])
    assert not np.ptp(scene(Furnisher, grey, 0).image, axis=2).any()
