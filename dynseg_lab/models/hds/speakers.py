"""What each speaker looks like, so that generated lips are one person's."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.recording import Recording

_MOST_LANDMARKS = 3000
# Mean frames this close, in units of how far a clip's frames lie from their mean, are one person's.
_SAME_LOOK = 1.2
# The share of the landmarks that are no freaks, and how far a state may be from one, in usual gaps.
_COMMON, _LEEWAY = 0.85, 0.65


@dataclass(frozen=True, eq=False)
class Speakers:
    """Recordings that look alike are one speaker. For tables, read "person" or "sensor".

    Attributes:
        of_recording: Each recording's speaker.
        means: (speakers, channels) the frame about which each one moves.
        landmarks, of_landmark: For video, states that were seen, and whose they are.
    """

    of_recording: Ints
    means: Floats
    landmarks: Floats
    of_landmark: Ints

    def drawn_near(self, states: Floats, speaker: int) -> Floats:
        """`states`, each moved to within a short way of one that this speaker was seen in.

        Linear systems know nothing of which blends of eigen-lips look like a mouth. Only what is shown is
        moved: a system that was itself held near the landmarks could be trapped between two groups of them.
        """
        seen = self.landmarks[self.of_landmark == speaker]
        if len(seen) < 2:
            return states
        gaps = KDTree(seen).query(seen, [2])[0][:, 0]
        common = seen[gaps <= np.quantile(gaps, _COMMON)]
        distances, nearest = KDTree(common).query(states)
        shares = np.minimum(1, _LEEWAY * np.median(gaps) / (distances + 1e-12))
        return common[nearest] + shares[:, None] * (states - common[nearest])


def learn_speakers(
    recordings: list[Recording], states: list[Floats], centred: bool, *, keep_states: bool
) -> Speakers:
    means, lengths = (
        np.array([one.values.mean(axis=0) for one in recordings], np.float64),
        np.array(list(map(len, recordings))),
    )
    owners = np.arange(len(recordings)) * centred
    if centred and recordings[0].image_shape:
        movement = np.sqrt(
            np.mean([one.values[:: 1 + len(one) // 50].var(axis=0).sum() for one in recordings])
        )
        owners = connected_components(squareform(pdist(means)) < _SAME_LOOK * movement)[1].astype(np.int64)
    looks = [
        np.average(means[owners == s], axis=0, weights=lengths[owners == s]) for s in range(owners.max() + 1)
    ]
    whose = np.repeat(owners, list(map(len, states)))
    kept = slice(0, None if keep_states else 0, 1 + len(whose) // _MOST_LANDMARKS)
    return Speakers(owners, np.array(looks), np.vstack(states)[kept].copy(), whose[kept])
