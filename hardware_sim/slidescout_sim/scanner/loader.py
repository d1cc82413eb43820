"""One tray's way through the scanner: load, preview and plan, then scan each slide in each way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from slidescout import Config, Planner
from slidescout.calibration import PixelMap
from slidescout.data import Plan, merged
from slidescout.detection import Detector
from slidescout.errors import BadSettings
from slidescout.files import encode_jpeg
from slidescout.imaging import Array, frame_corners
from slidescout.scanning import preview_and_plan, scan_tray
from slidescout.settings import Scanner
from slidescout_sim.scanner.daemon import DaemonProcess
from slidescout_sim.scanner.faults import Fault
from slidescout_sim.scanner.link import Link, Planned
from slidescout_sim.scanner.microscope import SimulatedMicroscope
from slidescout_sim.scanner.objective import COARSEST_UM_PER_PX
from slidescout_sim.scanner.rack import Rack
from slidescout_sim.scanner.rig import IMAGE_UM_PER_PX
from slidescout_sim.scanner.stage import Stage
from slidescout_sim.scanner.tray import Tray
from slidescout_sim.scoring import pictures
from slidescout_sim.scoring.report import Outcome, ShownSlide
from slidescout_sim.scoring.scan import Scan, carry_out
from slidescout_sim.scoring.strategies import Strategy, rivals

_JPEG_QUALITY = 95
_SCANNING_STREAM = 2  # keeps a scan's random numbers apart from those that drew its slide
_ANOTHER_STAGE_UM = 500  # a calibration that is further off than this was not made on this stage
_RIG_ADVICE = "start it with the settings that 'slidescout-sim rig' writes for this --seed and --slots"


@dataclass(frozen=True)
class Loader:
    rack: Rack
    stage: Stage
    scanner: Scanner
    """For its timings."""
    link: Link
    daemon: DaemonProcess | None
    detector: Detector
    scans: Path | None = None
    """If it is given, each tray is also scanned into a folder there, as `slidescout scan` would."""

    def process(self, indices: Sequence[int], fault: Fault | None, pictured: int) -> Iterator[ShownSlide]:
        """The slides with an index below `pictured` get pictures."""
        tray = Tray.load(self.rack, indices, self.stage, is_reversed=fault == Fault.REVERSED)
        answers, events = self._preview_and_plan(tray, indices[0], fault)
        config = self._config_for(answers[0].plan)
        events += self._check_daemon(answers)
        folder = self._scan_to_folder(tray, indices[0], config)

        for slot, index in enumerate(indices):
            plan = answers[slot].plan.model_copy(update={"frame": "stage"})  # a square stage has the preview's frame
            ours = Strategy("slidescout", plan, config, self.link.client.surface)
            mounted = tray.mounted[slot]
            scans = {}
            for strategy in (ours, *rivals(plan, tray, slot, self.stage, config, self.detector)):
                microscope = self._microscope(tray, index, config.scanner)
                scans[strategy.name] = carry_out(microscope, mounted, strategy.plan, strategy.config, strategy.fit)
            outcome = _outcome(tray, slot, plan, fault, events, scans)
            jpegs = _pictures(tray, slot, answers[slot], scans, folder) if index < pictured else {}
            yield ShownSlide(outcome, jpegs)

    def _microscope(
        self, tray: Tray, index: int, scanner: Scanner, um_per_px: float = COARSEST_UM_PER_PX
    ) -> SimulatedMicroscope:
        rng = np.random.default_rng([self.rack.seed, index, _SCANNING_STREAM])
        return SimulatedMicroscope(rng, tray, scanner, um_per_px)

    def _preview_and_plan(self, tray: Tray, index: int, fault: Fault | None) -> tuple[Sequence[Planned], list[str]]:
        """Gives the answers, and what happened on the way."""
        events = []
        if fault == Fault.LOST_REPLY:
            self.link.lose_a_reply(encode_jpeg(tray.preview, _JPEG_QUALITY))
            events.append("the reply was lost; asked again")
        if fault == Fault.RESTART and self.daemon:
            self.daemon.crash_and_restart()
            events.append("the daemon was killed and started again")
        microscope = self._microscope(tray, index, self.scanner)
        microscope.is_lamp_late = fault == Fault.DARK_FRAME
        cuts = iter([fault == Fault.HALF_WRITTEN])

        def ask(preview: Array) -> list[Planned]:
            jpeg = encode_jpeg(preview, _JPEG_QUALITY)
            return self.link.ask(tray.slides[0].name, jpeg, self.stage.lens.um_per_px, half_written=next(cuts, False))

        previewed = preview_and_plan(microscope, ask)
        if previewed.retaken_because:
            events.append(f"{previewed.retaken_because}; photographed again")
        return previewed.slides, events

    def _config_for(self, plan: Plan) -> Config:
        """The scanner has the daemon's field."""
        scanner = {
            "field_um": plan.field_um,
            "overlap": plan.overlap or self.scanner.overlap,
            "focus_seconds": self.scanner.focus_seconds,
            "tile_seconds": self.scanner.tile_seconds,
        }
        return Config.model_validate(merged(self.stage.settings(), {"scanner": scanner}))

    def _check_daemon(self, answers: Sequence[Planned]) -> list[str]:
        """The stage does not move to suit a daemon's settings, so a mismatch is worth a word."""
        slots = self.stage.holder.slots
        if len(answers) != slots:
            raise BadSettings(f"the daemon's holder has {len(answers)} slots, and not {slots}: {_RIG_ADVICE}")
        corners_px = frame_corners(self.stage.holder.size_px)
        believed_um = PixelMap.of(answers[0].plan).to_um(corners_px)
        off_um = np.linalg.norm(believed_um - self.stage.lens.to_um(corners_px), axis=1).max()
        if off_um < _ANOTHER_STAGE_UM:
            return []
        return [f"the daemon's calibration is up to {off_um / 1000:.1f} mm off this stage: {_RIG_ADVICE}"]

    def _scan_to_folder(self, tray: Tray, index: int, config: Config) -> Path | None:
        if self.scans is None:
            return None
        folder = self.scans / f"tray-{1 + index // self.stage.holder.slots}"
        microscope = self._microscope(tray, index, config.scanner, IMAGE_UM_PER_PX)
        list(scan_tray(microscope, Planner(config, self.detector), folder))
        return folder


def _outcome(
    tray: Tray, slot: int, plan: Plan, fault: Fault | None, events: list[str], scans: dict[str, Scan]
) -> Outcome:
    slide = tray.slides[slot]
    return Outcome(
        name=slide.name,
        slot=plan.slot,
        specimen=slide.specimen,
        look=slide.look,
        fault=fault,
        events=events,
        verdict=plan.verdict,
        planned_as=plan.specimen,
        reasons=[reason.message for reason in scans["slidescout"].result.reasons if reason.code != "focus_borrowed"],
        strategies={name: scan.score for name, scan in scans.items()},
    )


def _pictures(tray: Tray, slot: int, answer: Planned, scans: dict[str, Scan], folder: Path | None) -> dict[str, bytes]:
    truth = tray.slides[slot].truth
    mounted = tray.mounted[slot]
    jpegs = {"preview": pictures.preview(truth), "plan": pictures.plan(answer.overlay)}
    if folder and answer.plan.slot:
        jpegs["stitched"] = pictures.stitched(folder / answer.plan.slot, mounted, truth)
    for name, scan in scans.items():
        jpegs[name] = pictures.scan(scan, mounted, truth)
    return jpegs
