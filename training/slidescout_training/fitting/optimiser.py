"""The weight update and its schedule."""

from typing import Any

import torch
from torch import Tensor, nn

from slidescout_training.recipe import Recipe

_WARM_UP_STEPS = 100
_LARGEST_GRADIENT_NORM = 2.0


def reduced_precision(device: torch.device) -> torch.autocast:
    """bfloat16 has float32's range, so it needs no loss scaling; without hardware for it, it is slower."""
    is_quick = torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=is_quick)


def _as_matrix(filters: Tensor) -> Tensor:
    return filters.permute(0, 2, 3, 1).flatten(1)


class Optimiser:
    """Adam; or Muon on the inner convolutions, which needs fewer steps on a small network."""

    def __init__(self, net: nn.Module, recipe: Recipe, steps: int) -> None:
        self.recipe = recipe
        self.steps = steps
        self.parameters = list(net.parameters())
        convolutions = [parameter for parameter in self.parameters if parameter.ndim == 4]
        inner = convolutions[1:-1] if recipe.optimiser == "muon" else []
        rest = [parameter for parameter in self.parameters if all(parameter is not filters for filters in inner)]
        # torch's Muon takes only matrices. Channels-last filters can be viewed as one, sharing their memory.
        self._matrices = [(filters, _as_matrix(filters.detach())) for filters in inner]
        assert all(filters.data_ptr() == matrix.data_ptr() for filters, matrix in self._matrices)
        self._parts: list[torch.optim.Optimizer] = [torch.optim.Adam(rest, fused=True)]
        if inner:
            matrices = [matrix for _, matrix in self._matrices]
            self._parts.append(torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"))

    def rate(self, step: int) -> float:
        rising = (step + 1) / min(_WARM_UP_STEPS, self.steps / 10 + 1)
        falling = (1 - step / self.steps) / max(self.recipe.decay_share, 1e-9)
        return self.recipe.learning_rate * min(1.0, rising, falling)

    def update(self, step: int) -> None:
        """Apply the gradients, unless reduced precision overflowed, and clear them."""
        if nn.utils.clip_grad_norm_(self.parameters, _LARGEST_GRADIENT_NORM).isfinite():
            for filters, matrix in self._matrices:
                assert filters.grad is not None
                matrix.grad = _as_matrix(filters.grad)
            for part in self._parts:
                part.param_groups[0]["lr"] = self.rate(step)
                part.step()
        for parameter in self.parameters:
            parameter.grad = None

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for part, saved in zip(self._parts, state, strict=True):
            part.load_state_dict(saved)
