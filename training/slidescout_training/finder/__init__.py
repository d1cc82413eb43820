"""What the slide finder is trained on: coarse pictures of whole frames."""
