"""From measured focus heights to a height for every tile."""

from slidescout.surface.fit import fit_surface

__all__ = ["fit_surface"]
