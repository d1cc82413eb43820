"""The daemon's whole round trip, beside the forward pass alone of the published U-Net. Needs the `train` extra.

python benchmarks/published_unet.py [FOLDER_OF_PREVIEWS]

The two are timed in turn, on 4 MP frames: simulated slides, or the previews of a folder with a manifest, enlarged and
given sensor noise. The paper gives no width, so 16 filters (31 M parameters) are assumed. The weights are random.
"""

import io
import sys
import tempfile
import warnings
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import torch
from common import Daemon, milliseconds, show

from slidescout import Client
from slidescout.files import encode_jpeg, read_preview
from slidescout.labelled import find_entries
from slidescout_sim.scanner.rack import Rack
from slidescout_training.model.networks import Architecture

FRAME_PX = (3464, 1155)
UM_PER_PX = 21.65
SIMULATED_SLIDES = 30
NOISE_LEVELS = 1.2
JPEG_QUALITY = 95
PUBLISHED_INPUT = np.zeros((1, 512, 1024, 3), np.uint8)
THREADS = 2


def published_session():
    net = Architecture(kind="published", width=16).build(outputs=1).eval()
    model = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(net, (torch.from_numpy(PUBLISHED_INPUT),), model, input_names=["image"], dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # or it would slow the plan that follows
    return onnxruntime.InferenceSession(model.getvalue(), options, ["CPUExecutionProvider"])


def simulated_frames():
    rack = Rack(20271)
    return [rack.slide(index).truth.image for index in range(SIMULATED_SLIDES)]


def enlarged_previews(folder):
    rng = np.random.default_rng(0)
    frames = []
    for entry in find_entries(folder):
        if entry.category != "preview":
            continue
        preview = read_preview(entry.file)
        if preview.shape[0] > preview.shape[1]:
            preview = cv2.transpose(preview)
        enlarged = cv2.resize(preview, FRAME_PX, interpolation=cv2.INTER_CUBIC)
        noisy = enlarged + rng.normal(0, NOISE_LEVELS, enlarged.shape)
        frames.append(noisy.round().clip(0, 255).astype(np.uint8))
    return frames


def main(frames, folder):
    session = published_session()
    session.run(None, {"image": PUBLISHED_INPUT})
    times_ms = {"published": [], "raw": [], "JPEG": []}
    with Daemon(folder) as daemon, Client(daemon.endpoint) as client:
        for frame in frames:
            jpeg = encode_jpeg(frame, JPEG_QUALITY)
            times_ms["published"].append(milliseconds(session.run, None, {"image": PUBLISHED_INPUT}))
            times_ms["raw"].append(milliseconds(client.plan, frame, um_per_px=UM_PER_PX))
            times_ms["JPEG"].append(milliseconds(client.plan, jpeg, um_per_px=UM_PER_PX))
        peak_mb = daemon.memory_mb("VmHWM")

    published_ms = np.median(times_ms.pop("published"))
    show("The published U-Net's forward pass", published_ms)
    for name, own_ms in times_ms.items():
        show(f"Round trip, {name}", np.median(own_ms))
        show(f"Round trip, {name}, the slowest frame", max(own_ms))
        show(f"Round trip, {name}, against the published U-Net", published_ms / np.median(own_ms), "times as fast")
    show("The daemon's peak memory", peak_mb, "MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(enlarged_previews(Path(sys.argv[1])) if sys.argv[1:] else simulated_frames(), Path(scratch))
