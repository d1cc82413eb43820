"""Tell tissue from empty glass by k-means on colour."""

import cv2
import numpy as np

from slidescout.imaging import Array, dilate, erode

THUMBNAIL_PX = 1536
_CLUSTERS = 5  # with two, pale tissue would fall in with the glass whenever dark tissue is present
_SAME_AS_GLASS = 12  # distance in RGB
_EVEN = 8
_BLACK = 15
_BRIGHT = 205


def tissue_by_kmeans(rgb: Array) -> Array:
    """Background is the brightest cluster and any of nearly its colour. Scanners fill what they skip with pure
    white or black, so black is background too, as is any other bright cluster that is as even as glass."""
    pixels = rgb.reshape(-1, 3)
    sample = pixels[:: max(1, len(pixels) // 20_000)].astype(np.float32)
    # Starting from bands of brightness, not at random, gives the same mask every time.
    start = (sample.sum(axis=1).argsort(kind="stable").argsort() * _CLUSTERS // len(sample)).astype(np.int32)
    criteria = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 30, 0.1)
    _, members, centres = cv2.kmeans(sample, _CLUSTERS, start[:, None], criteria, 1, cv2.KMEANS_USE_INITIAL_LABELS)
    brightness = centres.mean(axis=1)
    scatter = np.linalg.norm(sample - centres[members.ravel().astype(int)], axis=1)
    even = np.array([np.median(scatter[members.ravel() == cluster]) < _EVEN for cluster in range(_CLUSTERS)])
    is_glass = np.linalg.norm(centres - centres[brightness.argmax()], axis=1) < _SAME_AS_GLASS
    is_glass |= even & ((brightness < _BLACK) | ((brightness > _BRIGHT) & (np.ptp(centres, axis=1) < _SAME_AS_GLASS)))
    # Row by row, so that the distances take little memory.
    nearest = np.array([((row[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1) for row in rgb], np.uint8)
    return erode(dilate(~is_glass[nearest], 2), 2)
