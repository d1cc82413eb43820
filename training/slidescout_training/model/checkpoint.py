"""Weights on disk: tensors and plain data only, so that loading runs no code."""

import io
import pickle
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import nn

from slidescout.data import validated
from slidescout.detection import ModelInfo
from slidescout.errors import BadSettings
from slidescout.files import write_whole
from slidescout_training.model.networks import Architecture

FORMAT = 1


class Checkpoint(NamedTuple):
    net: nn.Module
    architecture: Architecture
    info: ModelInfo
    extra: dict[str, Any]


def save(path: Path, checkpoint: Checkpoint) -> None:
    buffer = io.BytesIO()
    described = {"architecture": checkpoint.architecture.model_dump(), "model": checkpoint.info.model_dump()}
    torch.save(
        {"format": FORMAT, **described, "weights": checkpoint.net.state_dict(), "extra": checkpoint.extra}, buffer
    )
    write_whole(path, buffer.getvalue())


def load(path: Path) -> Checkpoint:
    try:
        data = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, IndexError, KeyError):
        raise BadSettings(f"{path} is damaged, or holds more than tensors and plain data") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise BadSettings(f"{path} is not a SlideScout checkpoint of format {FORMAT}")
    architecture = validated(Architecture, data["architecture"], path)
    info = validated(ModelInfo, data["model"], path)
    net = architecture.build(len(info.outputs))
    net.load_state_dict(data["weights"])
    return Checkpoint(net.eval(), architecture, info, data["extra"])
