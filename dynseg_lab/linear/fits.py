"""Systems identified from moments, many at a time."""

from dataclasses import dataclass, replace

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats
from dynseg_lab.features.products import triangle, unpacked
from dynseg_lab.linear import kernels
from dynseg_lab.linear.prior import Prior
from dynseg_lab.linear.ridge import Ridge, largest_stable_radius
from dynseg_lab.linear.system import LinearSystem


@dataclass(frozen=True, eq=False)
class Fits:
    """C systems that predict n values from the last one or more steps.

    Attributes:
        steps: (C, n, 1 + n + lags · n) g, Q and F side by side.
        starts: (C, n, 1 + n) the initial mean and covariance.
        deltas: (C,) the δ of each F.
    """

    steps: Floats
    starts: Floats
    deltas: Floats

    @classmethod
    def of(cls, moments: Floats, prior: Prior) -> "Fits":
        """A system for each row of `moments`."""
        count, (n, m) = len(moments), prior.F.shape
        steps, starts = np.empty((count, n, 1 + n + m)), np.empty((count, n, 1 + n))
        kernels.fit_systems(moments, prior, True, steps, starts)
        return cls(steps, starts, np.full(count, prior.delta))

    @classmethod
    def stable(cls, moments: Floats, prior: Prior) -> "Fits":
        """The same, with max |λ| brought under 1."""
        fits, (n, m) = cls.of(moments, prior), prior.F.shape
        F = fits.steps[:, :, 1 + n :]
        excess = np.abs(np.linalg.eigvals(_stacked(F))).max(axis=1) / largest_stable_radius(moments[:, 0])
        for c in np.flatnonzero(excess > 1):
            if m > n:
                # δ would first flatten the small difference between two steps, which is the velocity.
                F[c] /= np.repeat(excess[c] ** np.arange(1, m // n + 1), n)
                continue
            products = unpacked(moments[c], 1 + 2 * n)
            total = products[0, 1 + n :] * prior.offset
            before = products[1 + n :, 1 + n :] - np.outer(total, total) / max(moments[c, 0], 1e-9)
            before += prior.delta**2 * np.eye(n)
            ridge = Ridge.from_products(before, F[c] @ before)
            extra = ridge.stable_delta(moments[c, 0])
            F[c], fits.deltas[c] = ridge.matrix(extra), np.hypot(prior.delta, extra)
        if (excess > 1).any():
            kernels.fit_systems(moments, prior, False, fits.steps, fits.starts)
        return fits

    @property
    def noises(self) -> Floats:
        return self.steps[:, :, 1 : 1 + self.steps.shape[1]]

    def coefficients(self, noises: Floats | None = None) -> Floats:
        """(C, moments); a row's inner product with any moments is their log-likelihood.

        `noises` takes the place of each Q.
        """
        steps, (count, n, size) = self.steps, self.steps.shape
        if noises is not None:
            steps = np.concatenate([steps[:, :, :1], noises, steps[:, :, 1 + n :]], axis=2)
        out = np.empty((count, triangle(size) + triangle(1 + n)))
        kernels.write_gaussians(steps, 0, out)
        kernels.write_gaussians(self.starts, triangle(size), out)
        return out

    def taking(self, other: "Fits", classes: Bools) -> "Fits":
        """These systems, with `other`'s in `classes`."""
        mixed = {name: array.copy() for name, array in vars(self).items()}
        for name, array in mixed.items():
            array[classes] = getattr(other, name)[classes]
        return replace(self, **mixed)

    def log_priors(self, prior: Prior) -> Floats:
        """Each system's log prior, up to a constant: the likelihood of the prior's imagined frames."""

        def imagined(models: Floats, seen: Floats) -> Floats:
            stack = models[:, :, 1 : 1 + len(seen)]
            return -0.5 * (np.linalg.slogdet(stack)[1] + np.einsum("cij,ji->c", np.linalg.inv(stack), seen))

        noise, spread = imagined(self.steps, prior.noise), imagined(self.starts, prior.spread)
        return prior.noise_frames * noise + prior.spread_frames * spread

    def systems(self) -> list[LinearSystem]:
        """With several lags, a state is that many steps, the latest first."""
        n = self.steps.shape[1]
        matrices = _stacked(self.steps[:, :, 1 + n :])
        lags = matrices.shape[1] // n
        # Earlier steps are only copied. A trace of noise keeps the covariances positive definite.
        copied = np.diag(np.arange(n * lags) >= n) * 1e-12
        return [
            LinearSystem(
                F.copy(),
                np.append(step[:, 0], np.zeros(len(F) - n)),
                np.kron(np.diag(np.arange(lags) == 0), step[:, 1 : 1 + n]) + copied,
                float(delta),
                np.tile(start[:, 0], lags),
                np.tile(start[:, 1:], (lags, lags)) + copied,
            )
            for F, step, start, delta in zip(matrices, self.steps, self.starts, self.deltas, strict=True)
        ]


def _stacked(matrices: Floats) -> Floats:
    """(C, n, lags · n) as the square matrices that also pass each step down to the next lag."""
    count, n, m = matrices.shape
    return np.concatenate([matrices, np.broadcast_to(np.eye(m - n, m), (count, m - n, m))], axis=1)
