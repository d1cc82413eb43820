"""A slide's annotations: from QuPath, ASAP, ImageScope or NDP.view, or as masks."""
