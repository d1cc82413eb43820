"""A stand-in for a slide scanner: it makes slides, photographs them, carries plans out and scores the scan."""
