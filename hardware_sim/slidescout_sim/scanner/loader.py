"""One slide's way through the scanner: load, preview, ask, focus, blank image, scan, unload."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Plan
from slidescout.errors import BadImage
from slidescout.files import encode_jpeg
from slidescout.labelled import Labelled
from slidescout.surface import fit_surface
from slidescout_sim.scanner.daemon import DaemonProcess
from slidescout_sim.scanner.faults import Fault
from slidescout_sim.scanner.link import Link, Planned
from slidescout_sim.scanner.optics import Mounted
from slidescout_sim.scanner.rack import Rack
from slidescout_sim.scanner.stage import Stage
from slidescout_sim.scoring import pictures
from slidescout_sim.scoring.conventional import plan_by_otsu
from slidescout_sim.scoring.report import Outcome, ShownSlide
from slidescout_sim.scoring.scan import Scan, carry_out

_JPEG_QUALITY = 95
_LAMP_OFF_DIVISOR = 24  # of every pixel, in a dark frame
_SCANNING_STREAM = 1  # keeps a scan's random numbers apart from those that drew its slide


@dataclass(frozen=True)
class Loader:
    rack: Rack
    stage: Stage
    link: Link
    daemon: DaemonProcess | None

    def process(self, index: int, fault: Fault | None) -> ShownSlide:
        """Scan a slide by both planners' plans."""
        slide = self.rack.slide(index)
        truth = _reversed(slide.truth) if fault == Fault.REVERSED else slide.truth
        planned, events = self._ask(slide.name, truth, fault)
        plan = planned.plan

        rng = np.random.default_rng([self.rack.seed, index, _SCANNING_STREAM])
        mounted = Mounted(rng, truth, self.stage.true_px_to_um(np.array(plan.px_to_um)))
        scans = self._scan_both_ways(rng, plan, mounted, truth)

        outcome = Outcome(
            name=slide.name,
            specimen=slide.specimen,
            look=slide.look,
            fault=fault,
            events=events,
            verdict=plan.verdict,
            planned_as=plan.specimen,
            reasons=[reason.message for reason in plan.reasons if reason.code != "focus_borrowed"],
            strategies={name: scan.score for name, scan in scans.items()},
        )
        jpegs = {"preview": pictures.preview(truth), "plan": pictures.plan(planned.overlay)}
        for name, scan in scans.items():
            jpegs[name] = pictures.scan(scan, mounted, truth)
        return ShownSlide(outcome, jpegs)

    def _scan_both_ways(self, rng: Generator, plan: Plan, mounted: Mounted, truth: Labelled) -> dict[str, Scan]:
        scanner = self.stage.scanner.model_copy(update={"field_um": plan.field_um})
        ours = carry_out(rng, plan, mounted, scanner, self.link.client.surface)
        # Its plan does not say which tiles show tissue, so measuring more would mostly waste its time on glass.
        conventional = plan_by_otsu(truth.image, plan, scanner)
        theirs = carry_out(rng, conventional, mounted, scanner, fit_surface, measure_more=False)
        return {"slidescout": ours, "otsu": theirs}

    def _ask(self, name: str, truth: Labelled, fault: Fault | None) -> tuple[Planned, list[str]]:
        """Recover from each fault as scan-control software should, and say what happened."""
        jpeg = encode_jpeg(truth.image, _JPEG_QUALITY)
        events = []
        if fault == Fault.LOST_REPLY:
            self.link.lose_a_reply(jpeg)
            events.append("the reply was lost; asked again")
        if fault == Fault.RESTART and self.daemon:
            self.daemon.crash_and_restart()
            events.append("the daemon was killed and started again")
        first_jpeg = encode_jpeg(truth.image // _LAMP_OFF_DIVISOR) if fault == Fault.DARK_FRAME else jpeg
        try:
            planned = self.link.ask(name, first_jpeg, truth.um_per_px, half_written=fault == Fault.HALF_WRITTEN)
        except BadImage as error:
            events.append(f"bad_image: {error}; sent again")
        else:
            if planned.plan.verdict != "bad_preview":
                return planned, events
            events.append(f"bad_preview: {planned.plan.reasons[0].message}; photographed again")
        return self.link.ask(name, jpeg, truth.um_per_px), events


def _reversed(truth: Labelled) -> Labelled:
    """Loaded with its label at the other end."""
    return truth.mapped(lambda plane: cv2.rotate(plane, cv2.ROTATE_180))
