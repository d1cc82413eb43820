"""Array helpers that know nothing of slides."""

from slidescout.imaging.colour import glass_colour
from slidescout.imaging.geometry import affine_scale, box_corners, compose, distances, frame_corners, stretch, transform
from slidescout.imaging.masks import above, dilate, distance_inside, erode, fill_holes, outlines, window_round
from slidescout.imaging.pieces import pieces_of
from slidescout.imaging.polygons import fill_polygon
from slidescout.imaging.resize import rescale, rescale_labels, rescale_mask, scaled_size, size_of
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
    "above",
    "affine_scale",
    "box_corners",
    "compose",
    "dilate",
    "distance_inside",
    "distances",
    "erode",
    "fill_holes",
    "fill_polygon",
    "frame_corners",
    "glass_colour",
    "outlines",
    "pieces_of",
    "rescale",
    "rescale_labels",
    "rescale_mask",
    "scaled_size",
    "size_of",
    "stretch",
    "transform",
    "window_round",
]
