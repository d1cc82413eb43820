"""The training loop."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.utils.data import DataLoader

from slidescout.errors import BadSettings
from slidescout.files import write_whole
from slidescout_training import pictures
from slidescout_training.data.dataset import Splits
from slidescout_training.fitting import run_folder
from slidescout_training.fitting.judgement import Figures, Judged, Judgement
from slidescout_training.fitting.optimiser import Optimiser, reduced_precision
from slidescout_training.fitting.run_folder import BEST, LAST, START, TRAINING_IMAGES, write_json
from slidescout_training.fitting.tasks import Batch, task_for
from slidescout_training.model import checkpoint
from slidescout_training.model.checkpoint import Checkpoint
from slidescout_training.model.networks import MobileUNet
from slidescout_training.recipe import Recipe

_MAY_CHANGE_ON_RESUME = {
    "data",
    "out",
    "start_from",
    "artifact_slides",
    "finder_model",
    "threads",
    "workers",
    "epochs",
    "patience",
    "int8",
    "scan_thresholds",
    "export_last",
}


@contextmanager
def ranks() -> Iterator[int]:
    """Join the other processes, if torchrun started this one. Gives this one's rank."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        distributed.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
    try:
        yield _rank()
    finally:
        if distributed.is_initialized():
            distributed.destroy_process_group()


def _rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def _world_size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


class Run:
    """One run, new or taken up from its folder's last checkpoint."""

    def __init__(self, recipe: Recipe, splits: Splits) -> None:
        self.recipe = recipe
        self.splits = splits
        self.device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu")
        torch.set_num_threads(recipe.threads or torch.get_num_threads())
        cv2.setNumThreads(0)
        torch.manual_seed(recipe.seed)

        steps_a_pass = math.ceil(len(splits.train) / recipe.batches[0].count / _world_size())
        self.steps_per_epoch = recipe.steps_per_epoch or steps_a_pass
        self.steps = recipe.epochs * self.steps_per_epoch
        resumed = self._resumed()
        self.net = (resumed.net if resumed else self._first_net()).to(self.device)
        self.optimiser = Optimiser(self.net, recipe, self.steps)
        self.history: list[Figures] = []
        if resumed:
            self.optimiser.restore(resumed.extra["optimiser"])
            self.history = resumed.extra["history"]

        self.task = task_for(recipe, splits)
        self.batches = self.task.batches(_rank())
        self.validation = self.task.validation()

    def _identity(self) -> dict[str, Any]:
        """What must not change when the run is resumed."""
        identity = self.recipe.model_dump(mode="json", exclude=_MAY_CHANGE_ON_RESUME)
        del identity["model"]["thresholds"]  # they can be tuned afterwards
        identity[TRAINING_IMAGES] = [entry.file.name for entry in self.splits.train]
        return identity

    def _resumed(self) -> Checkpoint | None:
        out = self.recipe.out
        if not (out / LAST).exists():
            return None
        last = checkpoint.load(out / LAST)
        # A key that is newer than the run had, in effect, its default.
        stored = {key: field.default for key, field in Recipe.model_fields.items()} | last.extra["recipe"]
        if changed := [key for key, value in self._identity().items() if stored[key] != value]:
            raise BadSettings(f"{out} holds a run with other settings ({', '.join(changed)}): choose another folder")
        return last

    def _first_net(self) -> nn.Module:
        recipe = self.recipe
        if not recipe.start_checkpoint:
            net = recipe.network.build(len(recipe.model.outputs))
            if recipe.start_from == "imagenet":
                assert isinstance(net, MobileUNet)
                net.encoder.load_imagenet_weights()
            return net
        start = checkpoint.load(recipe.start_checkpoint)
        if start.architecture != recipe.network or start.info.outputs != recipe.model.outputs:
            raise BadSettings(
                f"{recipe.start_checkpoint} has another network or other outputs than this run: set 'start_from: null'"
            )
        if recipe.rehearses or recipe.compares:  # they need it to the end, whatever becomes of the original
            recipe.out.mkdir(parents=True, exist_ok=True)
            checkpoint.save(recipe.out / START, start._replace(extra={}))
        return start.net

    @property
    def epochs_done(self) -> int:
        return int(self.history[-1]["epoch"]) if self.history else 0

    @property
    def best(self) -> Figures:
        """A run that is compared with its start must not pass that off as its result."""
        rivals = self.history[1:] if self.recipe.compares and self.epochs_done else self.history
        return min(rivals, key=lambda row: row.get("cost", math.inf))

    def _is_finished(self) -> bool:
        if self.epochs_done >= self.recipe.epochs:
            return True
        if not (self.history and self.recipe.patience):
            return False
        return self.epochs_done - self.best["epoch"] >= self.recipe.patience

    def fit(self, on_step: Callable[[], None] = lambda: None) -> Iterator[Figures]:
        """Train, giving each epoch's figures. Epoch 0 is the starting weights, if there are any."""
        if not self.history and self.recipe.start_checkpoint:
            yield self._close_epoch({"epoch": 0})
        remaining = range(self.epochs_done * self.steps_per_epoch, self.steps)
        loader = iter(DataLoader(self.batches, None, sampler=remaining, num_workers=self.recipe.workers))
        net = nn.parallel.DistributedDataParallel(self.net) if distributed.is_initialized() else self.net
        while not self._is_finished():
            losses = []
            first = self.epochs_done * self.steps_per_epoch
            for step in range(first, first + self.steps_per_epoch):
                losses.append(self._step(net, step, *next(loader)))
                on_step()
            yield self._close_epoch({"epoch": self.epochs_done + 1, "loss": float(np.mean(losses))})

    def _step(self, net: nn.Module, step: int, images: Tensor, encoded: Tensor) -> float:
        batch = Batch(step, images.to(self.device), encoded.to(self.device))
        frozen = step >= (1 - self.recipe.frozen_norm_share) * self.steps
        net.train(not frozen)  # batch normalisation is all that this mode changes
        with reduced_precision(self.device):
            logits = net(batch.images)
        loss = self.task.loss(logits, batch)
        loss.backward()  # type: ignore[no-untyped-call]
        self.optimiser.update(step)
        return loss.item()

    def _close_epoch(self, row: Figures) -> Figures:
        judgement = self.validation.judge(self.net, self.recipe.model)
        row |= judgement.figures
        if distributed.is_initialized():  # every rank must stop at the same epoch
            rows = [row]
            distributed.broadcast_object_list(rows, device=self.device)
            row = rows[0]
        self.history.append(row)
        if _rank() == 0:
            self._record(judgement)
        return row

    def _record(self, judgement: Judgement) -> None:
        recipe = self.recipe
        out = recipe.out
        out.mkdir(parents=True, exist_ok=True)
        weights = Checkpoint(self.net, recipe.network, recipe.model, {})
        if self.best is self.history[-1]:
            checkpoint.save(out / BEST, weights)
            self._show(judgement.worst)
        run_folder.store(recipe, self.splits)
        write_json(out / "history.json", self.history)
        write_whole(out / "curves.png", pictures.curves(self.history))
        state = {"recipe": self._identity(), "optimiser": self.optimiser.state(), "history": self.history}
        checkpoint.save(out / LAST, weights._replace(extra=state))

    def _show(self, worst: list[Judged]) -> None:
        if not worst:
            return
        write_whole(self.recipe.out / "worst.jpg", pictures.worst_cases(worst))
        # File names can be case numbers, so they stand beside the picture and not in it.
        write_json(self.recipe.out / "worst.json", [one.sample.name for one in worst])
