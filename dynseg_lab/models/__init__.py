"""The estimators: parameters, a `fit` that reads from top to bottom, and saving."""
