"""Decoding, encoding, whole-file writes, and the text files that users type."""

from slidescout.files.decode import decode
from slidescout.files.encode import encode_jpeg, encode_png
from slidescout.files.names import ERROR, MASK, OVERLAY, PLAN, is_input
from slidescout.files.pixels import check_size, to_rgb8
from slidescout.files.read import read_named_preview, read_preview
from slidescout.files.slide_file import is_slide_file, read_macro
from slidescout.files.text import read_json
from slidescout.files.write import write_whole
from slidescout.files.yaml_text import read_settings, read_yaml

__all__ = [
    "ERROR",
    "MASK",
    "OVERLAY",
    "PLAN",
    "check_size",
    "decode",
    "encode_jpeg",
    "encode_png",
    "is_input",
    "is_slide_file",
    "read_json",
    "read_macro",
    "read_named_preview",
    "read_preview",
    "read_settings",
    "read_yaml",
    "to_rgb8",
    "write_whole",
]
