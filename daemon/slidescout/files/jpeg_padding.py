"""Tell a camera's padding from damage.

Webcams leave spare bytes before a JPEG's restart and end markers. libjpeg gives the same warning for those as for
damage, and stops warning after the first. So each restart interval is decoded strictly as a picture of its own, less
the bytes that may be padding. An interval that has lost data runs out, and one that is garbled has too much left.
"""

import math
import re

import simplejpeg

from slidescout.files.jpeg_header import END, JpegHeader

_RESTART = re.compile(rb"\xff([\xd0-\xd7])")
_FIRST_RESTART = 0xD0
_RESTART_CYCLE = 8
_MOST_INTERVALS = 2**14  # each costs a call of the decoder; cameras write one for each row of MCUs
_LONGEST_SIDE_PX = 65_500  # that libjpeg takes

_MOST_CODED_ZEROS = 2  # with which the standard tables can end an interval; more could make up for lost data
_MOST_STRAY_BYTES = 16  # enough to align the next marker
_LEAST_FILL_BYTES = 4  # so many equal bytes are not chance


def is_only_padded(header: JpegHeader, coded: bytes) -> bool:
    """Whether `coded`, the bytes between the header and the end marker, holds every pixel and else only padding."""
    intervals = _intervals(header, coded)
    with_stray_bytes = 0
    for own_header, interval in intervals:
        if _decodes_cut(own_header, interval, _lengths_without_fill(interval)):
            continue
        shorter = range(len(interval) - 1, len(interval) - 1 - _MOST_STRAY_BYTES, -1)
        if len(intervals) == 1 or not _decodes_cut(own_header, interval, list(shorter)):
            return False
        with_stray_bytes += 1
    # Stray bytes all through a file are the camera's habit. In one place alone they are damage.
    return bool(intervals) and with_stray_bytes != 1


def _intervals(header: JpegHeader, coded: bytes) -> list[tuple[bytes, bytes]]:
    """Each restart interval with a header of its own; none at all if one is missing."""
    if not (header.restart_mcus and header.is_sequential):
        return [(header.encoded(header.size), coded.rstrip(b"\xff"))]
    count = math.ceil(header.mcus / header.restart_mcus)
    if count > _MOST_INTERVALS:
        return []
    parts = _RESTART.split(coded, maxsplit=count)
    intervals = [part.rstrip(b"\xff") for part in parts[::2]]  # any marker may have such fill bytes before it
    markers = b"".join(parts[1::2])
    if len(intervals) > count and not any(intervals[-1]):  # a needless marker after the last interval
        intervals.pop()
    in_turn = all(marker == _FIRST_RESTART + index % _RESTART_CYCLE for index, marker in enumerate(markers))
    if len(intervals) != count or not in_turn:
        return []
    last_mcus = header.mcus - header.restart_mcus * (count - 1)
    headers = [_header_for(header, header.restart_mcus)] * (count - 1) + [_header_for(header, last_mcus)]
    return list(zip(headers, intervals, strict=True))


def _header_for(header: JpegHeader, mcus: int) -> bytes:
    """The header of a picture of so many MCUs, in as few rows as can hold them."""
    mcu_width, mcu_height = header.mcu_size
    most_across = min(mcus, _LONGEST_SIDE_PX // mcu_width)
    across = next(count for count in range(most_across, 0, -1) if mcus % count == 0)
    height = min(mcus // across * mcu_height, _LONGEST_SIDE_PX + 1)  # which libjpeg then refuses
    return header.encoded((across * mcu_width, height))


def _lengths_without_fill(interval: bytes) -> list[int]:
    """Where the pixels may end, if the padding is a run of one byte, or there is none."""
    fill = interval[-1:]
    run_start = len(interval.rstrip(fill))
    if fill != b"\0" and len(interval) - run_start < _LEAST_FILL_BYTES:
        return [len(interval)]
    near_run_start = range(run_start, min(run_start + _MOST_CODED_ZEROS, len(interval)) + 1)
    # Tables that are fitted to the picture can code flat glass as a long run of zeros.
    near_end = range(len(interval), max(len(interval) - _MOST_STRAY_BYTES, near_run_start[-1]), -1)
    return [*near_run_start, *near_end]


def _decodes_cut(header: bytes, interval: bytes, lengths: list[int]) -> bool:
    """Whether the interval decodes with no warning when it is cut to one of these lengths."""
    for length in lengths:
        try:
            simplejpeg.decode_jpeg(header + interval[:length] + END, min_height=1, min_width=1, strict=True)
        except ValueError:
            continue
        return True
    return False
