"""From preview pixels to stage micrometres."""
