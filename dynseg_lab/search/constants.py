"""Every tuned constant of the search, with its reason. `benchmarks/ablation.py` measures what they earn."""

# Clustering

MOST_POINTS_FOR_WARD = 600
"""Ward's method is quadratic, and only has to find the kinds."""

KMEANS_ROUNDS = 10
"""The model refines the result anyway."""
