"""Turn the samples of TIFF pages, in any of the format's layouts and colour spaces, into grey or RGB."""

import cv2
import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffPage

from slidescout.files.depth import scale_to_8_bits
from slidescout.files.refusals import unsupported
from slidescout.imaging.types import Array

_COLOUR_CHANNELS = {PHOTOMETRIC.RGB: 3, PHOTOMETRIC.YCBCR: 3, PHOTOMETRIC.SEPARATED: 4}


def grey_or_rgb(pages: list[TiffPage]) -> Array:
    """Rows of columns of channels, with any alpha last. Several pages are red, green and blue."""
    if len(pages) > 1:
        return np.dstack([_at_full_scale(_stored_samples(page), page) for page in pages])
    (page,) = pages
    samples = _stored_samples(page)
    channels = _colour_channels(page)
    if samples.shape[2] < channels:
        raise ValueError("it has too few samples for its colour space")
    colour = _colour(samples[..., :channels], page)
    if samples.shape[2] == channels or page.extrasamples[:1] == (EXTRASAMPLE.UNSPECIFIED,):
        return colour

    alpha = _at_full_scale(samples[..., channels : channels + 1], page)
    if page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,) and alpha.any():
        colour = _without_premultiplied(alpha, colour)
    return np.dstack([colour, alpha])


def _stored_samples(page: TiffPage) -> Array:
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    samples = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
    return samples.view(np.uint8) if samples.dtype == bool else samples


def _colour_channels(page: TiffPage) -> int:
    if page.photometric == PHOTOMETRIC.MINISBLACK and page.samplesperpixel == 3:  # colour that is not marked as such
        return 3
    return _COLOUR_CHANNELS.get(PHOTOMETRIC(page.photometric), 1)


def _colour(samples: Array, page: TiffPage) -> Array:
    if page.photometric == PHOTOMETRIC.PALETTE:
        return np.asarray(_palette(page)[samples[..., 0]])
    samples = _at_full_scale(samples, page)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        return np.invert(samples)
    if page.photometric == PHOTOMETRIC.SEPARATED:
        light = np.invert(samples)
        not_black = cv2.merge([light[..., 3]] * 3)
        return cv2.multiply(light[..., :3], not_black, scale=1 / np.iinfo(light.dtype).max)
    if page.photometric == PHOTOMETRIC.YCBCR:
        return _from_ycbcr(samples, page)
    return samples


def _at_full_scale(samples: Array, page: TiffPage) -> Array:
    """A file of packed samples states their depth, so nothing is left to guess or to set."""
    if page.bitspersample in (8, 16):
        return samples
    return scale_to_8_bits(np.ascontiguousarray(samples), page.bitspersample)


def _palette(page: TiffPage) -> Array:
    """RGB rows. The standard asks for 16-bit entries, but some programs write 8-bit ones."""
    if page.colormap is None:
        raise ValueError("its palette is missing")
    entries = page.colormap.T
    return np.asarray(entries >> 8 if entries.max() > 255 else entries, np.uint8)


def _from_ycbcr(samples: Array, page: TiffPage) -> Array:
    if page.compression == COMPRESSION.JPEG and page.planarconfig == PLANARCONFIG.CONTIG:
        if page.extrasamples:
            raise unsupported("TIFF", "alpha in JPEG compression")
        return samples  # the JPEG decoder has converted them
    return cv2.cvtColor(samples[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)


def _without_premultiplied(alpha: Array, colour: Array) -> Array:
    alphas = np.repeat(alpha, colour.shape[2], axis=2)
    return cv2.divide(colour, alphas, scale=np.iinfo(alpha.dtype).max).reshape(colour.shape)
