"""The layers of a painting program's file, bottom first: OpenRaster, Krita's own format, and layered TIFF."""
