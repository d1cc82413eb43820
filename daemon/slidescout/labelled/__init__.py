"""The annotation format and the manifest."""

from slidescout.labelled.manifest import MANIFEST, Entry, find_entries
from slidescout.labelled.mask_files import mask_values, read_mask, read_pair, scale_of
from slidescout.labelled.names import files_of_slide, tissue_mask_of
from slidescout.labelled.slide import TISSUE, UNSURE_TISSUE, Labelled

__all__ = [
    "MANIFEST",
    "TISSUE",
    "UNSURE_TISSUE",
    "Entry",
    "Labelled",
    "files_of_slide",
    "find_entries",
    "mask_values",
    "read_mask",
    "read_pair",
    "scale_of",
    "tissue_mask_of",
]
