"""The stand-in scanner: rack, stage, optics and its link to the daemon."""
