"""The review desk: recent slides, kept without their labels, for a person to correct and to decide on."""
