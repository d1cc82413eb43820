"""What an approved slide teaches. An approval says that the scan will do, not that the model was right.

So the model's own findings stay unconfirmed, and only these become labels:
- what the person took or drew, as far as it can be seen, and what they dismissed or erased;
- the spots that the approved plan focuses on, as tissue;
- samples of plainly empty glass, far from the scan, by which training measures the light.
"""

import cv2
import numpy as np

from slidescout.data.artifacts import Artifact
from slidescout.data.corrections import AnyCorrection, SuspectCorrection
from slidescout.data.plan import Plan
from slidescout.detection.found import CELL_UM, Detection
from slidescout.detection.prepare import GLASS_CODE
from slidescout.imaging import Grey, Mask, above, dilate, rescale_labels, rescale_mask, size_of
from slidescout.labelled import TISSUE, UNSURE_TISSUE, Labelled
from slidescout.planning.corrections import visible_matter
from slidescout.service.desk.hiding import Unlabelled

_EMPTY_CODES = 12  # from the glass's: about 2% of the light
_NO_HINT = 0.02  # of tissue, or of an artifact
_TISSUE_RIM_UM = 800  # tissue thins out towards its edge, and "dismiss all" takes that with the dirt
_FOCUS_SPOT_UM = 200  # its radius
_GLASS_CLEARANCE_UM = 1500  # unseen fat is most often at the tissue's rim
_GLASS_SAMPLE_UM = 2000
_GLASS_SAMPLE_PITCH_UM = 5000

# Taking one of these says "scan there, to be safe". What can be seen of it is no tissue.
_COVERS = ("pen", "empty_ring", "glare")
_NEVER_DRAWN_TISSUE = ("pen", "bubble", "edge", "not_glass")


def can_teach(unlabelled: Unlabelled) -> bool:
    """Not if the label could not be placed: then little or none of the glass was kept."""
    slide = unlabelled.sighting.detection.slide
    return slide.is_sure and not slide.is_label_missing and not unlabelled.hidden.all()


def labels_of(unlabelled: Unlabelled, corrections: list[AnyCorrection], plan: Plan) -> Labelled:
    sighting = unlabelled.sighting
    detection = sighting.detection
    added, excluded = unlabelled.corrected_cells(corrections)
    # An erased section may be a control, and a model that learnt to overlook it would lose tissue.
    plain_tissue = dilate(above(detection.scores["tissue"], detection.thresholds.mask), _TISSUE_RIM_UM / CELL_UM)
    is_tissue = _visibly_added(unlabelled, corrections, added)
    firm_tissue = above(detection.scores["tissue"], detection.thresholds.firm)
    is_tissue |= _focus_spots(unlabelled, plan) & firm_tissue & ~excluded
    empty_glass = _empty_glass(detection, added)

    def enlarged(cells: Mask) -> Mask:
        return rescale_mask(cells, size_of(sighting.rgb))

    hidden = rescale_labels(unlabelled.hidden.view(np.uint8), size_of(sighting.rgb)).view(bool)
    tissue_labels = np.full(hidden.shape, UNSURE_TISSUE, np.uint8)
    tissue_labels[enlarged(excluded & ~plain_tissue | empty_glass)] = 0
    tissue_labels[enlarged(is_tissue)] = TISSUE
    tissue_labels[hidden] = 0
    artifacts = np.full(hidden.shape, Artifact.UNSURE, np.uint8)
    artifacts[enlarged(empty_glass)] = 0
    artifacts[hidden] = Artifact.NOT_GLASS
    return Labelled(sighting.rgb, tissue_labels, artifacts, sighting.frame.um_per_px)


def _visibly_added(unlabelled: Unlabelled, corrections: list[AnyCorrection], added: Mask) -> Mask:
    """An outline is loose: it takes in glass and dust, and may cross pen."""
    detection = unlabelled.sighting.detection
    takes = [one for one in corrections if isinstance(one, SuspectCorrection) and one.action == "take"]
    taken, _ = unlabelled.corrected_cells(takes)
    covers = [suspect for take in takes for suspect in take.suspects if suspect.looks_like in _COVERS]
    covered, _ = unlabelled.corrected_cells([SuspectCorrection(action="take", suspects=covers)] if covers else [])
    in_the_way = _any_above(detection, _NEVER_DRAWN_TISSUE, detection.thresholds.artifact) & ~taken
    return added & visible_matter(_grey(detection)) & ~covered & ~in_the_way


def _focus_spots(unlabelled: Unlabelled, plan: Plan) -> Mask:
    spots = np.zeros(unlabelled.hidden.shape, np.uint8)
    cell_map = unlabelled.cell_map()
    points_um = [(point.x_um, point.y_um) for region in plan.regions for point in region.focus_points]
    for cell in cell_map.to_px(np.reshape(points_um, (-1, 2))).round().astype(int).tolist():
        cv2.circle(spots, cell, round(_FOCUS_SPOT_UM / CELL_UM), 1, cv2.FILLED)
    return spots.view(bool)


def _empty_glass(detection: Detection, added: Mask) -> Mask:
    may_be_tissue = above(detection.scores["tissue"], detection.thresholds.scan) | added
    is_empty = detection.inner_glass & ~dilate(may_be_tissue, _GLASS_CLEARANCE_UM / CELL_UM)
    is_empty &= np.abs(_grey(detection).astype(int) - GLASS_CODE) <= _EMPTY_CODES
    is_empty &= ~_any_above(detection, tuple(detection.scores), _NO_HINT)
    rows, columns = np.indices(is_empty.shape) * CELL_UM % _GLASS_SAMPLE_PITCH_UM
    return np.asarray(is_empty & (rows < _GLASS_SAMPLE_UM) & (columns < _GLASS_SAMPLE_UM))


def _any_above(detection: Detection, outputs: tuple[str, ...], probability: float) -> Mask:
    found = np.zeros_like(detection.glass)
    for name in detection.scores.keys() & outputs:
        found |= above(detection.scores[name], probability)
    return found


def _grey(detection: Detection) -> Grey:
    return cv2.cvtColor(detection.darkness, cv2.COLOR_RGB2GRAY)
