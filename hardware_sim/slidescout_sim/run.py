"""Work through a rack, and write the report."""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from slidescout import Config
from slidescout.detection import load_detector
from slidescout.errors import BadSettings
from slidescout.files import write_whole
from slidescout.settings import Scanner
from slidescout_sim.scanner.daemon import DaemonProcess
from slidescout_sim.scanner.faults import Fault
from slidescout_sim.scanner.link import Link
from slidescout_sim.scanner.loader import Loader
from slidescout_sim.scanner.rack import Rack
from slidescout_sim.scanner.stage import Stage
from slidescout_sim.scoring.page import render_page
from slidescout_sim.scoring.report import Outcome, Report, Tally

PAGE = "report.html"
_KEPT_WITHOUT_END = 20


@dataclass(frozen=True)
class Run:
    rack: Rack
    slides: int
    """Zero is without end."""
    out: Path
    scanner: Scanner
    tissue: str = "drawn"
    connect: str | None = None
    key: Path | None = None
    by_folder: bool = False
    folders: tuple[Path, Path] | None = None
    """The watched and the output folder of the daemon at `connect`."""
    faults: Sequence[Fault] = ()
    """Dealt in turn to every second tray."""
    pace: bool = False
    slots: int = 1
    pictured: int = sys.maxsize
    """So many of the first slides get pictures."""
    scans: Path | None = None
    """Where to leave each tray's tiles, if anywhere."""

    def __post_init__(self) -> None:
        if self.connect and Fault.RESTART in self.faults:
            raise BadSettings("the restart fault needs the simulator's own daemon: leave out --connect")
        if bool(self.folders) != bool(self.connect and self.by_folder):
            raise BadSettings("--daemon-folders WATCH OUT goes with --connect and --by-folder, and they with it")

    def carry_out(self, on_slide: Callable[[Outcome], None]) -> Report:
        """The report is written however the run ends, and after every slide of a run without end."""
        self.out.mkdir(parents=True, exist_ok=True)
        tally = Tally(self.rack.seed, self.tissue, self.slides or _KEPT_WITHOUT_END)
        with ExitStack() as stack:
            loader = self._loader(stack)
            stack.callback(self._write, tally)
            for number, indices in enumerate(self._trays()):
                for slide in loader.process(indices, self._fault_for(number), self.pictured):
                    tally.add(slide)
                    if not self.slides:
                        self._write(tally)
                    on_slide(slide.outcome)
                    if self.pace:
                        time.sleep(slide.outcome.strategies["slidescout"].scan_seconds)
        return tally.report()

    def _trays(self) -> Iterator[range]:
        """The indices of each one's slides."""
        count = self.slides or sys.maxsize
        return (range(first, min(first + self.slots, count)) for first in range(0, count, self.slots))

    def _fault_for(self, tray_number: int) -> Fault | None:
        turn, is_spared = divmod(tray_number, 2)
        if is_spared or not self.faults:
            return None
        return self.faults[turn % len(self.faults)]

    def _loader(self, stack: ExitStack) -> Loader:
        stage = Stage.of_seed(self.rack.seed, self.slots)
        daemon = None
        if self.connect:
            link = Link(self.connect, self.folders, self.key)
        else:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            daemon = stack.enter_context(DaemonProcess(folder, stage.settings(), watching=self.by_folder))
            link = Link(daemon.endpoint, (daemon.inbox, daemon.out) if self.by_folder else None)
        stack.enter_context(link.client)
        if self.connect and not link.is_calibrated(stage.holder.picture([]), stage.lens.um_per_px):
            stage = Stage.of_seed(self.rack.seed, self.slots, is_square=True)
        return Loader(self.rack, stage, self.scanner, link, daemon, load_detector(Config()), self.scans)

    def _write(self, tally: Tally) -> None:
        if not tally.recent:
            return
        report = tally.report()
        write_whole(self.out / PAGE, render_page(report, tally.recent))
        write_whole(self.out / "report.json", report.model_dump_json(indent=1).encode())
