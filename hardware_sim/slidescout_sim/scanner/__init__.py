"""The stand-in scanner: rack, holder, stage, optics, the microscope that they make, and its link to the daemon."""
