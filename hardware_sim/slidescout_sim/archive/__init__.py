"""Whole-slide files, as a conventional scanner leaves them in an archive, with the truth of what each scan lost."""
