"""Every tuned constant of the search, with its reason. `benchmarks/ablation.py` measures what they earn."""

# Clustering

MOST_POINTS_FOR_WARD = 600
"""Ward's method is quadratic, and only has to find the kinds."""

KMEANS_ROUNDS = 10
"""The model refines the result anyway."""

# Distinct actions, for GP-HSMM. `benchmarks/gp_hsmm.py proposers` measures what each proposer earns.

OUTLINE_PHASES = 8
"""Enough points to tell strokes apart, and few enough to average the noise away."""

NOISE_SPEED = 1.5
"""White noise alone gives speeds of about 1, in the units of `pauses.Bursts`."""

CLEAR_CONTRAST = 8
"""Movement this many times faster than the pauses leaves no doubt that they are pauses."""

MOST_STRANGENESS = 0.4
"""Repeated actions have close twins, and stretches of random activity do not."""

MOST_STROKE_WIGGLE, MOST_SHAPE_WIGGLE = 0.5, 0.15
"""A span that holds many cycles is a bout of some activity, and no single stroke or shape."""

SUDDEN_SHARE = 0.7
"""Of the jumps, by size, that must be over in one frame. Real movement takes several."""

LEAST_HOME_SHARE = 0.2
"""Of the time. With less, home is only a pose that the movement passes through."""

MOST_STROKES_PER_GESTURE = 3
"""Out, something, and back. Flags that happen to be all down now and then take more."""

FRESH_STEPS_PER_GESTURE = 8
"""A gesture is slower or larger than its class all the way through, so its errors are not independent."""

SLIGHT_GAIN = 0.01
"""A split that explains less than this share of an agent's activity is no evidence of another class."""

CLEAR_DROP = 4
"""Splits of one class gain about as much as each other, so a fall by this factor marks the last real one."""

MOST_ACTION_CLASSES = 30
"""When the count is chosen. Beyond it, single odd actions make the sharpest drops."""

SAME_ACTION = 0.1
"""Two agents' classes are one if they differ by less than this share of their squared sizes."""

WORD_SECONDS, LONGEST_HESITATION = 0.5, 1.5
"""About one spoken word, for words given as instants; and the longest pause inside an utterance."""
