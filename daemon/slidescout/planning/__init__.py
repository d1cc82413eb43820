"""From scores to regions, tiles, focus points, blank fields and a verdict."""

from slidescout.planning.visiting_order import short_tour

__all__ = ["short_tour"]
