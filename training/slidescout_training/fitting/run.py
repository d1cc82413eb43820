"""The training loop."""

import json
import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import distributed, nn
from torch.utils.data import DataLoader

from slidescout.errors import BadSettings
from slidescout.files import write_whole
from slidescout.labelled import Entry, find_entries
from slidescout_training import pictures
from slidescout_training.data import dataset
from slidescout_training.fitting.judgement import Figures, Judged, Judgement
from slidescout_training.fitting.optimiser import Optimiser
from slidescout_training.fitting.tasks import task_for
from slidescout_training.model import checkpoint
from slidescout_training.model.checkpoint import Checkpoint
from slidescout_training.model.networks import MobileUNet
from slidescout_training.recipe import SHIPPED_WEIGHTS, Recipe

LAST = "last.pt"
BEST = "best.pt"
RECIPE = "recipe.json"
_MAY_CHANGE_ON_RESUME = {
    "data",
    "out",
    "start_from",
    "threads",
    "workers",
    "epochs",
    "patience",
    "int8",
    "scan_thresholds",
}


def load_samples(entries: list[Entry], recipe: Recipe) -> list[dataset.Sample]:
    """Held no finer than the largest zoom needs, so that a thousand 4 MP previews fit in memory."""
    finest = min(recipe.model.um_per_px or 50, 150) / 1.5
    samples = (dataset.load(entry, recipe.um_per_px, recipe.unmarked_is_clean) for entry in entries)
    return [replace(sample, slide=sample.slide.at_scale(max(finest, sample.slide.um_per_px))) for sample in samples]


@contextmanager
def ranks() -> Iterator[None]:
    """Join the other processes, if torchrun started this one."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        distributed.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
    try:
        yield
    finally:
        if distributed.is_initialized():
            distributed.destroy_process_group()


class Run:
    """One run, new or taken up from its folder's last checkpoint."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.rank, world = (
            (distributed.get_rank(), distributed.get_world_size()) if distributed.is_initialized() else (0, 1)
        )
        self.device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu")
        torch.set_num_threads(recipe.threads or torch.get_num_threads())
        cv2.setNumThreads(0)
        torch.manual_seed(recipe.seed)

        self.splits = dataset.split(find_entries(recipe.data), recipe.test_share, recipe.validation_share)
        self.steps_per_epoch = recipe.steps_per_epoch or math.ceil(
            len(self.splits.train) / recipe.batches[0].count / world
        )
        self.steps = recipe.epochs * self.steps_per_epoch
        self._identity = recipe.model_dump(mode="json", exclude=_MAY_CHANGE_ON_RESUME)
        del self._identity["model"]["thresholds"]  # they can be tuned afterwards
        self._identity["training images"] = [entry.file.name for entry in self.splits.train]
        self.history: list[Figures] = []
        self.net, self.optimiser = self._start()

        samples = load_samples(self.splits.train, recipe)
        self.task = task_for(recipe)
        self.batches = self.task.batches(samples, self.rank)
        self.validation = self.task.validation(load_samples(self.splits.validation, recipe))

    def _start(self) -> tuple[nn.Module, Optimiser]:
        recipe = self.recipe
        last = self.recipe.out / LAST
        start = last if last.exists() else SHIPPED_WEIGHTS if recipe.start_from == "shipped" else recipe.start_from
        saved = checkpoint.load(start) if isinstance(start, Path) else None
        if saved and start == last:
            if changed := [key for key, value in self._identity.items() if saved.extra["recipe"].get(key) != value]:
                raise BadSettings(
                    f"{recipe.out} holds a run with other settings ({', '.join(changed)}): choose another folder"
                )
        elif saved and (saved.architecture, saved.info.outputs) != (recipe.network, recipe.model.outputs):
            raise BadSettings(f"{start} has another network or other outputs than this run: set 'start_from: null'")
        net = (saved.net if saved else recipe.network.build(len(recipe.model.outputs))).to(self.device)
        if start == "imagenet":
            assert isinstance(net, MobileUNet)
            net.encoder.load_imagenet_weights()
        optimiser = Optimiser(net, recipe, self.steps)
        if saved and start == last:
            optimiser.restore(saved.extra["optimiser"])
            self.history = saved.extra["history"]
        return net, optimiser

    @property
    def epochs_done(self) -> int:
        return int(self.history[-1]["epoch"]) if self.history else 0

    @property
    def best(self) -> Figures:
        return min(self.history, key=lambda row: row.get("cost", math.inf))

    def _is_finished(self) -> bool:
        stale = self.history and self.epochs_done - self.best["epoch"] >= (self.recipe.patience or math.inf)
        return bool(stale) or self.epochs_done >= self.recipe.epochs

    def fit(self, on_step: Callable[[], None] = lambda: None) -> Iterator[Figures]:
        """Train, giving each epoch's figures. Epoch 0 is the starting weights, if there are any."""
        if not self.history and self.recipe.start_from not in (None, "imagenet"):
            yield self._close_epoch({"epoch": 0})
        first = self.epochs_done * self.steps_per_epoch
        loader = iter(DataLoader(self.batches, None, sampler=range(first, self.steps), num_workers=self.recipe.workers))
        net = nn.parallel.DistributedDataParallel(self.net) if distributed.is_initialized() else self.net
        while not self._is_finished():
            losses = []
            first = self.epochs_done * self.steps_per_epoch
            for step in range(first, first + self.steps_per_epoch):
                losses.append(self._step(net, step, *next(loader)))
                on_step()
            yield self._close_epoch({"epoch": self.epochs_done + 1, "loss": float(np.mean(losses))})

    def _step(self, net: nn.Module, step: int, images: torch.Tensor, encoded: torch.Tensor) -> float:
        frozen = step >= (1 - self.recipe.frozen_norm_share) * self.steps
        net.train(not frozen)  # batch normalisation is all that this mode changes
        # bfloat16 has float32's range, so it needs no loss scaling; without hardware for it, it is slower.
        quick = torch.cuda.is_bf16_supported() if self.device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
        with torch.autocast(self.device.type, torch.bfloat16, enabled=quick):
            logits = net(images.to(self.device))
        loss = self.task.loss(logits, encoded.to(self.device))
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
        if self.rank == 0:
            self._record(judgement)
        return row

    def _record(self, judgement: Judgement) -> None:
        recipe = self.recipe
        out = self.recipe.out
        out.mkdir(parents=True, exist_ok=True)
        weights = Checkpoint(self.net, recipe.network, recipe.model, {})
        if self.best is self.history[-1]:
            checkpoint.save(out / BEST, weights)
            self._show(judgement.worst)
        resolved = recipe.model_copy(update={"data": recipe.data.resolve()})
        write_whole(out / RECIPE, resolved.model_dump_json(indent=1).encode())
        write_whole(out / "history.json", json.dumps(self.history, indent=1).encode())
        write_whole(out / "curves.png", pictures.curves(self.history))
        state = {"recipe": self._identity, "optimiser": self.optimiser.state(), "history": self.history}
        checkpoint.save(out / LAST, weights._replace(extra=state))

    def _show(self, worst: list[Judged]) -> None:
        if not worst:
            return
        write_whole(self.recipe.out / "worst.jpg", pictures.worst_cases(worst))
        # File names can be case numbers, so they stand beside the picture and not in it.
        names = [one.sample.name for one in worst]
        write_whole(self.recipe.out / "worst.json", json.dumps(names, indent=1).encode())
