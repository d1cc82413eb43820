"""One slide's way through the scanner: load, preview, ask, focus, blank image, scan, unload."""

from dataclasses import dataclass

import cv2
import numpy as np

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
from slidescout_sim.scoring.report import Outcome
from slidescout_sim.scoring.scan import carry_out


@dataclass(frozen=True)
class Loader:
    rack: Rack
    stage: Stage
    link: Link
    daemon: DaemonProcess | None

    def process(self, index: int, fault: Fault | None) -> tuple[Outcome, dict[str, bytes]]:
        """Scan a slide by both planners' plans. Gives the scores, and the report's pictures by caption."""
        slide, scanner = self.rack.slide(index), self.stage.scanner
        truth = slide.truth.mapped(lambda plane: cv2.flip(plane, -1)) if fault == Fault.REVERSED else slide.truth
        (plan, overlay), events = self._ask(slide.name, truth, fault)
        scanner = scanner.model_copy(update={"field_um": plan.field_um})
        rng = np.random.default_rng([self.rack.seed, index, 1])
        mounted = Mounted(rng, truth, self.stage.true_px_to_um(np.array(plan.px_to_um)))
        scans = {
            "slidescout": carry_out(rng, plan, mounted, scanner, self.link.client.surface),
            "otsu": carry_out(rng, plan_by_otsu(truth.image, plan, scanner), mounted, scanner, fit_surface),
        }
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
        shown = {"preview": pictures.preview(truth), "plan": pictures.plan(overlay)}
        return outcome, shown | {name: pictures.scan(scan, mounted, truth) for name, scan in scans.items()}

    def _ask(self, name: str, truth: Labelled, fault: Fault | None) -> tuple[Planned, list[str]]:
        """Recover from each fault as scan-control software should, and say what happened."""
        jpeg, events = encode_jpeg(truth.image, 95), []
        if fault == Fault.LOST_REPLY:
            self.link.lose_a_reply(jpeg)
            events.append("the reply was lost; asked again")
        if fault == Fault.RESTART and self.daemon:
            self.daemon.crash_and_restart()
            events.append("the daemon was killed and started again")
        first = encode_jpeg(truth.image // 24) if fault == Fault.DARK_FRAME else jpeg
        try:
            planned = self.link.ask(name, first, truth.um_per_px, half_written=fault == Fault.HALF_WRITTEN)
        except BadImage as error:
            events.append(f"bad_image: {error}; sent again")
        else:
            if planned.plan.verdict != "bad_preview":
                return planned, events
            events.append(f"bad_preview: {planned.plan.reasons[0].message}; photographed again")
        return self.link.ask(name, jpeg, truth.um_per_px), events
