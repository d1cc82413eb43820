"""The layers of a Photoshop-style TIFF, which Krita can write too."""

import numpy as np
from psdtags import (
    PsdChannelId,
    PsdLayer,
    PsdLayerFlag,
    PsdLayerMaskFlag,
    PsdSectionDividerSetting,
    PsdSectionDividerType,
    TiffImageSourceData,
)

from slidescout.imaging import Array, Grey, Size
from slidescout.labelled import mask_values
from slidescout_training.canvas import on_canvas
from slidescout_training.data.layers.layer import Layer, check_layer_count

_HIDDEN = PsdLayerFlag.VISIBLE  # the format calls this bit "visible", and sets it on hidden layers


def photoshop_layers(data: TiffImageSourceData, size: Size) -> list[Layer]:
    """A group is stored as a divider, then its layers, then a record with the group's name and mask."""
    check_layer_count(len(data.layers))
    open_groups: list[list[Layer]] = [[]]
    for record in data.layers:
        is_visible = not record.flags & _HIDDEN
        kind = _divider_kind(record)
        if kind == PsdSectionDividerType.BOUNDING_SECTION_DIVIDER:
            open_groups.append([])
            continue
        if kind == PsdSectionDividerType.OTHER:
            layers = [Layer(record.name, _pixels(record, size), is_visible)]
        else:
            layers = [layer.in_group(record.name, is_visible) for layer in open_groups.pop()]
        layer_mask = _layer_mask(record, size)
        open_groups[-1] += [layer.masked(layer_mask) for layer in layers]
    return open_groups[0]


def _divider_kind(record: PsdLayer) -> PsdSectionDividerType:
    kinds = (setting.kind for setting in record.info if isinstance(setting, PsdSectionDividerSetting))
    return next(kinds, PsdSectionDividerType.OTHER)


def _channels(record: PsdLayer) -> dict[PsdChannelId, Array]:
    return {
        channel.channelid: channel.data for channel in record.channels if channel.data is not None and channel.data.size
    }


def _pixels(record: PsdLayer, size: Size) -> Array:
    channels = _channels(record)
    colours = [channel for channel in sorted(channels) if channel >= 0]
    planes = [channels[channel] for channel in (*colours, PsdChannelId.TRANSPARENCY_MASK) if channel in channels]
    pixels = np.dstack(planes) if planes else np.zeros((0, 0), np.uint8)
    top, left = record.offset
    return on_canvas(pixels, left, top, size)


def _layer_mask(record: PsdLayer, size: Size) -> Grey | None:
    """It is stored for a rectangle only, and has one value all round that."""
    mask = record.mask
    if mask is None or mask.rectangle is None or mask.flags & PsdLayerMaskFlag.DISABLED:
        return None
    stored = _channels(record).get(PsdChannelId.USER_LAYER_MASK)
    values = np.zeros((0, 0), np.uint8) if stored is None else mask_values(stored)
    top, left = mask.offset
    return on_canvas(values, left, top, size, around=mask.default_color)
