"""The operator's page, and the training data that comes of it. The page needs the `review` extra."""
