"""Tell tissue from empty glass by k-means on colour."""

import cv2
import numpy as np

from slidescout.imaging import Array, Indices, Mask, Rgb, dilate, erode

THUMBNAIL_PX = 1536

_CLUSTERS = 5  # with two, pale tissue would fall in with the glass whenever dark tissue is present
_SAMPLE_PIXELS = 20_000
_CRITERIA = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 30, 0.1)
_CLOSING_PX = 2
# Distances and brightness, in 8-bit RGB.
_SAME_AS_GLASS = 12
_EVEN = 8
_BLACK = 15
_BRIGHT = 205


def tissue_by_kmeans(rgb: Rgb) -> Mask:
    pixels = rgb.reshape(-1, 3)
    step = max(1, len(pixels) // _SAMPLE_PIXELS)
    sample = pixels[::step].astype(np.float32)
    members, centres = _clusters(sample)
    is_glass = _glass_clusters(sample, members, centres)
    tissue = ~is_glass[_nearest_cluster(rgb, centres)]
    return erode(dilate(tissue, _CLOSING_PX), _CLOSING_PX)


def _clusters(sample: Array) -> tuple[Indices, Array]:
    """Each pixel's cluster, and the clusters' colours. Starting from bands of brightness makes them repeatable."""
    rank = sample.sum(axis=1).argsort(kind="stable").argsort()
    band = (rank * _CLUSTERS // len(sample)).astype(np.int32)
    _, members, centres = cv2.kmeans(sample, _CLUSTERS, band[:, None], _CRITERIA, 1, cv2.KMEANS_USE_INITIAL_LABELS)
    return members.ravel().astype(np.intp), centres


def _glass_clusters(sample: Array, members: Indices, centres: Array) -> Mask:
    """The brightest cluster, and any of nearly its colour.

    Scanners fill what they skip with pure white or black, so an even black cluster counts too, as does any other
    that is even, bright and grey.
    """
    brightness = centres.mean(axis=1)
    is_like_brightest = np.linalg.norm(centres - centres[brightness.argmax()], axis=1) < _SAME_AS_GLASS
    scatter = np.linalg.norm(sample - centres[members], axis=1)
    is_even = np.array([np.median(scatter[members == cluster]) < _EVEN for cluster in range(_CLUSTERS)])
    is_bright_grey = (brightness > _BRIGHT) & (np.ptp(centres, axis=1) < _SAME_AS_GLASS)
    return np.asarray(is_like_brightest | (is_even & (is_bright_grey | (brightness < _BLACK))))


def _nearest_cluster(rgb: Rgb, centres: Array) -> Indices:
    """The squared distance is |pixel|^2 - 2 pixel . centre + |centre|^2, whose first term decides nothing."""
    weights = np.column_stack([-2 * centres, (centres**2).sum(axis=1)])
    distances = cv2.transform(rgb.astype(np.float32), weights)
    return np.asarray(distances.argmin(axis=2))
