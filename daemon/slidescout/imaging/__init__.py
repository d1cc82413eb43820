"""Array helpers that know nothing of slides."""

from slidescout.imaging.colour import glass_colour
from slidescout.imaging.geometry import affine_scale, box_corners, compose, distances, stretch, transform
from slidescout.imaging.masks import dilate, distance_inside, erode
from slidescout.imaging.pieces import pieces_of
from slidescout.imaging.resize import rescale, rescale_labels, scaled_size, size_of
from slidescout.imaging.types import Affine, Array, Floats, Grey, Indices, Mask, Points, Rgb, Scores, Size, Window

__all__ = [
    "Affine",
    "Array",
    "Floats",
    "Grey",
    "Indices",
    "Mask",
    "Points",
    "Rgb",
    "Scores",
    "Size",
    "Window",
    "affine_scale",
    "box_corners",
    "compose",
    "dilate",
    "distance_inside",
    "distances",
    "erode",
    "glass_colour",
    "pieces_of",
    "rescale",
    "rescale_labels",
    "scaled_size",
    "size_of",
    "stretch",
    "transform",
]
