"""From a preview to scores for tissue and for each kind of artifact."""
