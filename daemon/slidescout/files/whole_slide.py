"""Recognise whole-slide files. Their top level shows a few millimetres of tissue, and can be as small as a preview."""

from tifffile import RESUNIT, TiffPage

from slidescout.files.tiff_pages import is_macro, is_smaller_copy

_COARSEST_SCAN_UM_PER_PX = 3  # a 4x objective; previews have 10 or more
_UM_PER_UNIT = {RESUNIT.INCH: 25_400, RESUNIT.CENTIMETER: 10_000, RESUNIT.MILLIMETER: 1000, RESUNIT.MICROMETER: 1}


def is_whole_slide(pages: list[TiffPage]) -> bool:
    """By its maker's marks; or else by tiles that form a pyramid, or are as fine as a scan's."""
    first = pages[0]
    if is_macro(first):  # split off from its whole-slide file, whose marks it keeps
        return False
    if first.is_svs or first.is_scn or first.is_ndpi or first.is_philips or first.is_bif or first.is_qpi:
        return True
    levels = [page for page in pages if page.is_tiled]
    if not levels:
        return False
    top = max(levels, key=lambda page: page.imagewidth)
    return _is_microscopic(top) or any(is_smaller_copy(level, top) for level in levels)


def _is_microscopic(page: TiffPage) -> bool:
    if page.resolutionunit not in _UM_PER_UNIT:
        return False
    px_per_unit, _ = page.resolution
    return px_per_unit * _COARSEST_SCAN_UM_PER_PX > _UM_PER_UNIT[RESUNIT(page.resolutionunit)]
