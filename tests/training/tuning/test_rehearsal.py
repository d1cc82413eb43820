import pytest
import torch

from slidescout_training.tuning.rehearsal import imitation_loss, is_rehearsal


def loss(logit, taught, cover=0):
    """In one cell, of a network that gives tissue alone."""
    encoded = torch.tensor([cover, 16, 16], dtype=torch.uint8).reshape(1, 3, 1, 1)
    return float(imitation_loss(torch.tensor([[[[logit]]]]), torch.tensor([[[[taught]]]]), encoded, ("tissue",)))


@pytest.mark.parametrize("share", [0, 0.25, 0.5, 0.6])
def test_rehearsal_takes_its_share_of_any_stretch_of_steps(share):
    assert sum(is_rehearsal(step, share) for step in range(37, 57)) == 20 * share


@pytest.mark.parametrize("logit", [-9.0, -3.0, 0.0, 4.0])
def test_a_network_that_agrees_with_its_teacher_has_nothing_to_learn(logit):
    assert loss(logit, logit) == pytest.approx(0, abs=1e-6)


def test_to_see_less_than_the_teacher_is_worse_than_to_see_more():
    assert loss(-1.0, 0.0) > 2 * loss(1.0, 0.0)


def test_a_hint_of_tissue_that_fades_is_felt():
    """From 2% to 0.25%. The same probabilities' cross-entropy is 0.03."""
    assert loss(-6.0, -3.9) > 0.2


def test_tissue_that_the_teacher_overlooks_is_not_to_be_overlooked():
    assert loss(-6.0, -6.0, cover=255) > loss(-1.5, -6.0, cover=255) == pytest.approx(0, abs=1e-6)
