"""How each tool is run. Only NumPy is imported here, as the two environments share nothing else."""

import functools
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

EM_STEPS = 100


class Fit(NamedTuple):
    """One class per frame of all recordings, and the seconds of the fit, without imports.

    `setup` is the time of a separate call that the fit needs first.
    """

    labels: np.ndarray
    seconds: float
    setup: float = 0.0


def _timed(run: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return run(), time.perf_counter() - started


def _ours(kind: str, data: list[Any], n_classes: int | None, seed: int, **settings: Any) -> Fit:
    import dynseg_lab as dl

    model = getattr(dl, kind)(n_classes, random_state=seed, **settings)
    _, seconds = _timed(lambda: model.fit(data))
    found = [one["performer"] if kind == "CoupledGPHSMM" else one for one in model.segmentations_]
    return Fit(np.concatenate([one.frame_labels for one in found]), seconds)


def _z_scored(arrays: list[np.ndarray]) -> np.ndarray:
    values = np.vstack(arrays)
    values = values[:, np.ptp(values, axis=0) > 0]
    return (values - values.mean(axis=0)) / values.std(axis=0)


def _k_means(arrays: list[np.ndarray], n_classes: int, seed: int) -> Fit:
    """The baseline: each window's mean and spread, with each recording's mean taken off."""
    from scipy.ndimage import uniform_filter1d
    from sklearn.cluster import KMeans

    def fit() -> np.ndarray:
        values = _z_scored([array - array.mean(axis=0) for array in arrays])
        window = int(np.clip(len(values) // 100, 20, 200))
        means, squares = (uniform_filter1d(part, window, axis=0) for part in (values, values**2))
        points = _z_scored([np.hstack([means, np.sqrt(np.maximum(squares - means**2, 0))])])
        return KMeans(n_classes, n_init=3, random_state=seed).fit_predict(points)

    return Fit(*_timed(fit))


def _hmmlearn(arrays: list[np.ndarray], n_classes: int, seed: int) -> Fit:
    from hmmlearn.hmm import GaussianHMM

    values, lengths = _z_scored(arrays), list(map(len, arrays))
    model = GaussianHMM(n_classes, "full", n_iter=EM_STEPS, random_state=seed)
    return Fit(*_timed(lambda: model.fit(values, lengths).predict(values, lengths)))


@functools.cache
def _dynamax_model(n_classes: int, n_channels: int) -> tuple[Any, Any]:
    """`fit_em` is compiled anew by every call, unless it is under an outer jit."""
    import jax
    from dynamax.hidden_markov_model import LinearAutoregressiveHMM

    model = LinearAutoregressiveHMM(n_classes, n_channels, num_lags=1, transition_matrix_stickiness=100.0)

    @jax.jit
    def fit(start: Any, properties: Any, values: Any, inputs: Any) -> Any:
        fitted, _ = model.fit_em(start, properties, values, inputs, num_iters=EM_STEPS, verbose=False)
        return model.most_likely_states(fitted, values, inputs), fitted

    return model, fit


def _dynamax(arrays: list[np.ndarray], n_classes: int, seed: int) -> Fit:
    import jax

    values = _z_scored(arrays)  # It takes no batch of different lengths.
    model, fit = _dynamax_model(n_classes, values.shape[1])

    def initialise() -> tuple[Any, ...]:
        start = model.initialize(jax.random.PRNGKey(seed), method="kmeans", emissions=values)
        return jax.block_until_ready((*start, values, model.compute_inputs(values)))

    arguments, setup = _timed(initialise)
    (labels, _), seconds = _timed(lambda: jax.block_until_ready(fit(*arguments)))
    return Fit(np.asarray(labels), seconds, setup)


def _ruptures(arrays: list[np.ndarray], n_classes: int, seed: int) -> Fit:
    import ruptures

    values = _z_scored(arrays)
    parts = np.split(values, np.cumsum(list(map(len, arrays)))[:-1])
    size = values.shape[1]

    def cut(part: np.ndarray, share: float) -> list[np.ndarray]:
        # PELT is quadratic at worst, so a long recording gets a coarser grid of cuts.
        jump = max(5, len(part) // 400)
        search = ruptures.Pelt("normal", min_size=max(2 * size, jump), jump=jump).fit(part)
        bic = size * (size + 3) / 2 * np.log(len(part))
        return np.split(part, search.predict(pen=share * bic)[:-1])

    def fit() -> np.ndarray:
        for share in 2 * 0.5 ** np.arange(7):  # Twice BIC's penalty did best; less if it leaves too few.
            pieces = [piece for part in parts for piece in cut(part, share)]
            if len(pieces) >= n_classes:
                break
        return np.repeat(merge_gaussians(pieces, n_classes), list(map(len, pieces)))

    return Fit(*_timed(fit))


def merge_gaussians(pieces: list[np.ndarray], n_classes: int) -> np.ndarray:
    """A class per piece, by joining again and again the two whose one Gaussian loses least likelihood."""

    def cost(moments: np.ndarray) -> np.ndarray:
        count, sums = moments[..., :1, :1], moments[..., 1:, :1]
        covariance = (moments[..., 1:, 1:] - sums * sums.swapaxes(-1, -2) / count) / count
        return count[..., 0, 0] * np.linalg.slogdet(covariance + 1e-6 * np.eye(covariance.shape[-1]))[1]

    def losses(i: int) -> np.ndarray:
        loss = cost(moments + moments[i]) - cost(moments) - cost(moments[i])
        return np.where((labels == numbers) & (numbers != i), loss, np.inf)

    with_ones = (np.column_stack([np.ones(len(piece)), piece]) for piece in pieces)
    moments = np.array([piece.T @ piece for piece in with_ones])
    numbers, labels = np.arange(len(pieces)), np.arange(len(pieces))
    table = np.array([losses(i) for i in numbers])
    for _ in range(len(pieces) - n_classes):
        kept, gone = np.unravel_index(table.argmin(), table.shape)
        moments[kept] += moments[gone]
        labels[labels == gone] = kept
        table[gone] = table[:, gone] = np.inf
        table[kept] = table[:, kept] = losses(kept)
    return labels


def _claspy(arrays: list[np.ndarray], n_classes: int, seed: int) -> Fit:
    from claspy.segmentation import BinaryClaSPSegmentation
    from claspy.state_detection import AgglomerativeCLaPDetection

    values = _z_scored(arrays)

    def fit() -> np.ndarray:
        cuts = BinaryClaSPSegmentation(n_jobs=1).fit_predict(values)
        if not len(cuts):  # CLaP, which would look for the same cuts itself, fails without any.
            return np.zeros(len(values), int)
        return AgglomerativeCLaPDetection(n_jobs=1).fit_predict(values, cuts)

    return Fit(*_timed(fit))


class Tool(NamedTuple):
    """`run` takes the recordings, the true class count and a seed. A `peer` runs in the other environment."""

    title: str
    run: Callable[[list[Any], int, int], Fit]
    peer: bool = False
    seeded: bool = False


def _without_count(data: list[Any], n_classes: int, seed: int) -> Fit:
    return _ours("HDS", data, None, seed)


TOOLS = {
    "hds": Tool("HDS", functools.partial(_ours, "HDS")),
    "gp-hsmm": Tool("GPHSMM", functools.partial(_ours, "GPHSMM"), seeded=True),
    "hds-count": Tool("HDS, count chosen", _without_count),
    "hds-paper": Tool("HDS, paper", functools.partial(_ours, "HDS", preset="paper")),
    "coupled": Tool("CoupledGPHSMM", functools.partial(_ours, "CoupledGPHSMM"), seeded=True),
    "k-means": Tool("k-means", _k_means, seeded=True),
    "dynamax": Tool("dynamax", _dynamax, peer=True, seeded=True),
    "hmmlearn": Tool("hmmlearn", _hmmlearn, peer=True, seeded=True),
    "ruptures": Tool("ruptures", _ruptures, peer=True),
    "claspy": Tool("claspy", _claspy, peer=True),
}
