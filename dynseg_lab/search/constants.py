"""Every tuned constant of the search, with its reason. `benchmarks/ablation.py` measures what they earn."""

# Clustering

MOST_POINTS_FOR_WARD = 600
"""Ward's method is quadratic, and only has to find the kinds."""

KMEANS_ROUNDS = 10
"""The model refines the result anyway."""

FEW_PER_CLASS = 8
"""Intervals per class under which sizes say little. Ward's method, which likes clusters of one size, then
splits a common activity by person before it tells two rare ones apart; average linkage does not."""

SAME_RECORDING = 1.5
"""A factor on squared distances within a recording, which cannot come from the person or the sensor."""

# How much is looked at

PHASE_STEPS, PHASE_VALUES = 12_000, 100_000
"""Enough to see each brief class hundreds of times. Longer data is searched in excerpts."""

BOUT_STEPS = 120_000
"""The same for bouts, which need long excerpts."""

PHASES_FINER = 4
"""A brief class needs this many times more steps than the stride rule gives a lasting one."""

# Proposers of phases

PHASE_COUNTS = (2, 3, 4, 5, 6, 7, 8, 10)
"""The counts that are tried when none is given."""

SURPLUS = 1.5
"""With a count given, this many times as many are also proposed, and merged down. That parts two similar
classes which k-means would join while it splits a third."""

VELOCITY_WEIGHTS = (1.5, 2.5, 4.0)
"""Of the velocity against the state in k-means. Under 1, lips are sorted by pose and not by direction."""

SETTLED = 0.25
"""A movement has ended when its speed is down to this share of its peak."""

WINDOW_BLOCKS = (4, 2, 8, 16)
"""A third of the window over which departures are averaged, in steps; the likeliest first."""

POSE_RUN, POSE_WINDOW = 16.0, 7
"""In steps: a first guess at how long a pose is held, and a median filter that parts close poses."""

# The proposer of bouts

LAGGED_SIZE, FEWEST_LAGS = 16, 5
"""Few channels are stacked with their lags over one period, up to this many values, so that a cycle is one
cloud. With more channels there are too few lags to span it, and the channels show the cycle by themselves."""

SLOPE_WEIGHT, MEAN_WEIGHT = 0.5, 2.0
"""What the spread of velocities, and the mean posture, count for beside the spread of postures."""

VARIANCE_FLOOR, SHORT_FLOOR = 0.03, 0.4
"""Variance added in every direction, and per dimension and step. Without it, the quietest directions decide,
and a little noise changes the answer."""

STEPS_PER_DIMENSION = 2.5
"""The shortest interval whose covariance can be measured."""

BLOCKS_PER_INTERVAL = (12.7, 10.1, 8.0)
"""Three steps of 2^(1/3) in scale, after which the blocks are halved."""

PLATEAU, STEEP_RISE = 1.3, 5.0
"""Scales at which a cut gains within the first factor of the least hold only noise; by the second, bouts."""

CHANCE_PER_RUN, CHANCE_PER_CLASS = 0.5, 2.0
"""What a run and a class gain on noise, in units of what an arbitrary cut does."""

MOST_BOUT_CLASSES = 20
"""The largest count that is tried when none is given."""

# Refinement

ROUNDS, FINALISTS = 3, 4
"""Every candidate is re-segmented once, and the best few this many more times."""

MOST_LAGS, LARGEST_STATE, LAG_GAIN = 3, 24, 0.02
"""Of phases. A further lag must gain this many nats per step and dimension."""

SHORTEST_SHARE = 0.25
"""The shortest segment, as a share of the mean run. It keeps refinement at the candidate's time scale."""

PRIOR_SPREAD_OF_F = 0.15
"""How far an entry of a class's F is expected to lie from the pooled one. Left free, F explains opening
and closing with one oscillation."""

TAIL_DEVIATIONS, SHARED_SHAPE = 1.5, 0.4
"""See `linear.tempering.Tempering`: where the heavy tail begins, and how much of Q's shape is pooled."""

EVIDENCE_PER_BOUT = 12.0
"""The nats by which a bout may favour its class. Its steps are not independent."""

BLOCKS_PER_BOUT, BOUT_LENGTHS = 30, (0.2, 2.0)
"""The resolution of a bout's duration, and the shortest and longest segment as shares of the mean run."""

# Selection

RUN_POWER, CLASS_SHARE = 0.15, 0.025
"""See `criterion.penalised_score`."""

DOUBT = 6.0
"""Nats per channel, and half that for the first, that classes must gain besides: folds share luck."""

STEPS_PER_REGRESSOR = 30
"""With fewer, the pooled system of the test would explain classes away by overfitting."""

PLACES_PER_RUN = 20
"""Placing a boundary more finely than this adds no luck to speak of, and is not charged for."""

SHARING_POWER = 2.0
"""How hard a candidate for video is marked down for classes that keep to one clip."""

LEVEL_POWER = 0.5
"""The same power between phases and bouts. At 0 phases always win, and at 1 a random mixture of them does."""

BOUT_ADVANTAGE = 1.4
"""Phases are fitted to the very prediction that judges them, and bouts also to posture."""

STRONG_BOUTS = 0.25
"""Bouts that gain this many nats per step and dimension are so clear that phases are not tried."""

GLANCE_COUNT, FAR_BEHIND = 4, 1.5
"""The full search for phases seldom beats a glance at four classes by this factor."""

PERIODIC, LONGEST_CYCLE = 0.5, 256
"""An autocorrelation above this, within so many steps, marks a steady cycle."""

FOLLOWS_RECORDINGS = 0.5
"""The share of the classes' entropy that the recording explains, above which they describe recordings."""

OFFSET_SHARE = 0.02
"""Recordings whose means differ by less than this share of the variance are not worth centring."""

HELD_OUT_PRIORS = (5.0, 50.0, 500.0)
"""In steps. Strong differences want a weak prior and faint ones a strong one, so the test tries each."""

# Distinct actions, for GP-HSMM. `benchmarks/gp_hsmm.py proposers` measures what each proposer earns.

OUTLINE_PHASES = 8
"""Enough points to tell strokes apart, and few enough to average the noise away."""

NOISE_SPEED = 1.5
"""White noise alone gives speeds of about 1, in the units of `pauses.Bursts`."""

CLEAR_CONTRAST, LEAST_CONTRAST = 8, 3.5
"""Movement this many times faster than the pauses leaves no doubt that they are pauses, or allows that."""

MOST_STRANGENESS = 0.4
"""Repeated actions have close twins, and stretches of random activity do not."""

MOST_STROKE_WIGGLE, MOST_SHAPE_WIGGLE = 0.5, 0.15
"""A span that holds many cycles is a bout of some activity, and no single stroke or shape."""

SUDDEN_SHARE = 0.7
"""Of the jumps, by size, that must be over in one frame. Real movement takes several."""

REGULAR_SHARE = 0.5
"""Of the spans between random jumps, at most this share is within a third of the usual length."""

STEADY = 0.9
"""Movement that matches itself this well one action later, or two, is a steady cycle."""

BEATS_PER_BOUT = 8
"""Bouts that hold more actions than this are the better description. A raised flag lasts two to four."""

LEAST_HOME_SHARE = 0.2
"""Of the time. With less, home is only a pose that the movement passes through."""

HOME_SIZE = 0.22
"""Against the gestures. A wider home is an activity of its own, such as walking between jumps."""

MOST_STROKES_PER_GESTURE = 3
"""Out, something, and back. Flags that happen to be all down now and then take more."""

MOST_CYCLES_PER_GESTURE = 6
"""A wave has a few. With more, it is a bout of an activity, which the common search tells apart better."""

FRESH_FRAMES_PER_GESTURE = 8
"""A gesture is slower or larger than its class all the way through, so its errors are not independent."""

EVIDENCE_PER_GP_BOUT = 100.0
"""In nats. Taken as independent, a bout's frames would let the classes follow every phase of a movement."""

POSITIONS_ERROR = 0.03
"""Bouts are modelled by dynamics if positions alone misplace this share of frames, and twice as many."""

FRESH_FRAMES_PER_BOUT = 300
"""At most. The curves would else find shapes in a long bout, and the sweeps would turn bouts into phases."""

PHASE_SEGMENTS = (4, 32)
"""In steps: the shortest and longest segment of a class of dynamics, which may follow itself."""

SLIGHT_GAIN = 0.01
"""A split that explains less than this share of an agent's activity is no evidence of another class."""

CLEAR_DROP = 4
"""Splits of one class gain about as much as each other, so a fall by this factor marks the last real one."""

ODD_ACTION = 0.3
"""What setting one odd action apart gains, as a share of one action's size. A class has to gain more."""

MOST_ACTION_CLASSES = 30
"""When the count is chosen. Beyond it, single odd actions make the sharpest drops."""

SAME_ACTION = 0.1
"""Two agents' classes are one if they differ by less than this share of their squared sizes."""

WORD_SECONDS, LONGEST_HESITATION = 0.5, 1.5
"""About one spoken word, for words given as instants; and the longest pause inside an utterance."""
