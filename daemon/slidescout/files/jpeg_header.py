"""The part of a JPEG file that comes before its coded pixels."""

import math
import re
import struct
from dataclasses import dataclass

from slidescout.files.refusals import unsupported

START = b"\xff\xd8"
END = b"\xff\xd9"

_SEGMENT = re.compile(rb"\0*+\xff++([^\0])(..)", re.DOTALL)  # some cameras leave zeros between segments
_MOST_SEGMENTS = 10_000
_SCAN = 0xDA
_RESTART_INTERVAL = 0xDD
_SEQUENTIAL_FRAMES = (0xC0, 0xC1)
_OTHER_FRAMES = (0xC2, 0xC9, 0xCA)  # progressive, or with arithmetic coding
_UNSUPPORTED_FRAMES = (0xC3, 0xC5, 0xC6, 0xC7, 0xCB, 0xCD, 0xCE, 0xCF, 0xF7)
_METADATA = (*range(0xE1, 0xEE), 0xFE)  # but not JFIF's or Adobe's segment, which name the colour space
_FRAME = struct.Struct(">4xBHHB")
_FRAME_SIZE_AT = 5
_BLOCK_PX = 8


@dataclass(frozen=True)
class JpegHeader:
    tables: bytes
    """The segments that decoding needs, but for the frame's and the scan's."""
    frame: bytes
    scan: bytes
    restart_mcus: int
    """Minimum coded units (MCUs) from one restart marker to the next; 0 if there are no such markers."""
    length: int
    """Of the header, in the file."""

    @property
    def size(self) -> tuple[int, int]:
        _, height, width, _ = _FRAME.unpack_from(self.frame)
        return width, height

    @property
    def is_sequential(self) -> bool:
        return self.frame[1] in _SEQUENTIAL_FRAMES

    @property
    def mcu_size(self) -> tuple[int, int]:
        """Width and height in pixels."""
        samplings = self.frame[_FRAME.size + 1 :: 3]
        if len(samplings) == 1:
            return _BLOCK_PX, _BLOCK_PX
        across = max(sampling >> 4 for sampling in samplings)
        down = max(sampling & 0xF for sampling in samplings)
        return _BLOCK_PX * max(across, 1), _BLOCK_PX * max(down, 1)

    @property
    def mcus(self) -> int:
        return math.prod(math.ceil(side / mcu_side) for side, mcu_side in zip(self.size, self.mcu_size, strict=True))

    def encoded(self, size: tuple[int, int]) -> bytes:
        """The header of a file like this one, of the given width and height."""
        width, height = size
        frame = bytearray(self.frame)
        struct.pack_into(">HH", frame, _FRAME_SIZE_AT, height, width)
        return START + self.tables + bytes(frame) + self.scan


def read_header(data: bytes) -> JpegHeader:
    """Raises ValueError if the header is damaged."""
    tables: list[bytes] = []
    frame = b""
    restart_mcus = 0
    position = len(START)
    for _ in range(_MOST_SEGMENTS):
        found = _SEGMENT.match(data, position)
        if not found:
            break
        marker = found[1][0]
        position = found.start(2) + int.from_bytes(found[2])
        segment = data[found.start(1) - 1 : position]
        if marker in _UNSUPPORTED_FRAMES:
            raise unsupported("JPEG", "lossless or hierarchical coding")
        if marker == _SCAN:
            _check_frame(frame)
            return JpegHeader(b"".join(tables), frame, segment, restart_mcus, position)
        if marker == _RESTART_INTERVAL:
            restart_mcus = int.from_bytes(segment[-2:])
        if marker in _SEQUENTIAL_FRAMES + _OTHER_FRAMES and not frame:
            frame = segment
        elif marker not in _METADATA:
            tables.append(segment)
    raise ValueError("its header is incomplete")


def _check_frame(frame: bytes) -> None:
    if len(frame) < _FRAME.size + 3:
        raise ValueError("its header gives no size")
    precision, *_ = _FRAME.unpack_from(frame)
    if precision == 12:
        raise unsupported("JPEG", "12-bit samples")
