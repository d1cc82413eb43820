import numpy as np

from labs import lab_slide
from slidescout.imaging import dilate
from slidescout_training.data.dataset import Sample
from slidescout_training.data.scenes import SceneMaker
from slidescout_training.recipe import load_recipe
from slidescout_training.tuning.crumbs import CrumbStrewer


def test_crumbs_change_the_picture_where_they_are_marked_and_nowhere_else():
    samples = [Sample("a", "all", lab_slide(0))]
    recipe = load_recipe(None, {"data": "d", "out": "o"})
    crumb_px = 0
    for seed in range(3):
        plain = SceneMaker(samples, recipe).real(np.random.default_rng(seed)).slide
        strewn = CrumbStrewer(samples, recipe).real(np.random.default_rng(seed)).slide
        crumbs = strewn.tissue & ~plain.tissue
        darker = (plain.image.astype(int) - strewn.image).max(axis=2) > 0.15 * plain.image.max(axis=2)
        assert not (darker & ~dilate(strewn.tissue, 4)).any()
        crumb_px += np.count_nonzero(crumbs & darker)
    assert crumb_px > 100
