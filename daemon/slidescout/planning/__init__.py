"""From scores to regions, tiles, focus points, blank fields and a verdict."""

from slidescout.planning.tiles import short_tour

__all__ = ["short_tour"]
