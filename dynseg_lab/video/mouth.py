"""Where the mouth is in a face: lips are redder than skin, and rich in horizontal edges."""

import numpy as np
from scipy.ndimage import gaussian_filter

from dynseg_lab.core.arrays import Bools, Floats, Pixels
from dynseg_lab.video.decode import Frame
from dynseg_lab.video.face import LIPS, RIGID, FaceTemplate, grey
from dynseg_lab.video.geometry import CROP_SHAPE, Pose, Window

# The whole face in face coordinates, and the crop in the mouth's own: the same unit, from the lips' middle.
PORTRAIT = Window(-0.4 - 0.42j, 0.8 + 1.0j, 100, 80)
CROP = Window(-0.24 - 0.131j, 0.48 + 0.32j, *CROP_SHAPE[:2])

_EYE, _UPPER_LIP = 0.185 - 0.22j, 0.04
_POINTS = PORTRAIT.points
_X, _Y = _POINTS[0].real, _POINTS[:, 0].imag
_TO_PIXELS = Pose(PORTRAIT.corner, PORTRAIT.size.real / PORTRAIT.columns).inverse()
_SKIN_TINT = np.array([1.25, 0.92, 0.74])


def hue_map(images: Pixels | Floats) -> Floats:
    """Redness, R / (R + G), of (..., height, width, 3) images: higher on lips than on skin, in any light."""
    red, green = np.moveaxis(_unit_range(images)[..., :2], -1, 0) + 0.02
    return red / (red + green)


def edge_map(images: Pixels | Floats) -> Floats:
    """Horizontal edges in (..., height, width, 3) images: the vertical slope of log brightness."""
    return np.abs(_slope(images))


def _slope(images: Pixels | Floats) -> Floats:
    brightness = np.log(grey(_unit_range(images)) + 0.04)
    return gaussian_filter(brightness, 1.0, order=(1, 0), axes=(-2, -1), mode="nearest")


def lip_map(images: Pixels | Floats) -> Floats:
    """Both cues as one: edges, counted for more where the image is redder than its surroundings."""
    hue = hue_map(images)
    hue = np.maximum(hue, np.quantile(hue, 0.4))  # Or skin beside a blue wall would count as red.
    redder = gaussian_filter(hue, 1.0, axes=(-2, -1)) - gaussian_filter(hue, (9.0, 14.0), axes=(-2, -1))
    # The constant leaves edges in charge of a grey video.
    return (np.maximum(redder, 0) + 0.003) * gaussian_filter(edge_map(images), 1.5, axes=(-2, -1))


def _unit_range(images: Pixels | Floats) -> Floats:
    return images.astype(np.float32) / (255 if images.dtype == np.uint8 else 1)


def mouth_pose(portrait: Floats) -> Pose:
    """The mouth's pose in face coordinates, from a face's mean `PORTRAIT` view.

    Symmetry gives the angle, and eyes and lips the size. All of it is read off the face itself, so
    clips of one person agree without ever being compared.
    """
    image, face = _as_frame(portrait), Pose()
    # Each pass looks at a better-centred face. Later ones only refine, lest they creep up to the nose.
    for reach in (0.2, 0.02, 0.01):
        face = face.after(_levelling(image, _TO_PIXELS.after(face)))
        view = image.cut(_TO_PIXELS.after(face), PORTRAIT)
        eye, lips = _right_eye(grey(view)), _lips(view)
        row = np.clip(lips.imag, LIPS.imag - reach, LIPS.imag + reach)
        height = (row - eye.imag) / (LIPS - _EYE).imag
        breadth = np.clip(eye.real / _EYE.real, 0.85 * height, 1.15 * height)
        face = face.after(Pose(1j * row, (height + breadth) / 2)).after(Pose(-LIPS))
    return face.after(Pose(LIPS + lips.real))


def refined_mouth_pose(portrait: Floats, face: Pose) -> Pose:
    """As `mouth_pose`, when landmarks have put the face at `face`. They give the size, but miss the lips by
    up to a sixth of their width; hue and edges may correct that much, and so cannot stray to the nose.
    """
    image = _as_frame(portrait)
    turn = np.clip(np.angle(_levelling(image, _TO_PIXELS.after(face)).axis), -0.06, 0.06)
    face = face.after(Pose(LIPS, np.exp(1j * turn))).after(Pose(-LIPS))
    lips = _lips(image.cut(_TO_PIXELS.after(face), PORTRAIT)) - LIPS
    return face.after(Pose(LIPS + complex(np.clip(lips.real, -0.03, 0.03), np.clip(lips.imag, -0.04, 0.05))))


def shows_mouth(portrait: Floats, mouth: Pose, *, vouched: bool) -> bool:
    """Whether there are lips at `mouth`: level edges about as strong as the eyes', no greener than skin.

    Args:
        vouched: Landmarks say that the mouth is there, so the only doubt is whether something covers it.
            Otherwise it may also be a nose, an eye or a collar, and more is asked.
    """
    view = _as_frame(portrait).cut(_TO_PIXELS.after(mouth).after(Pose(-LIPS)), PORTRAIT)
    lips, eyes = _within(LIPS + 0.015j, 0.1 + 0.055j), _within(_EYE, 0.08 + 0.06j)
    slope, upright, hue = _slope(view), edge_map(view.swapaxes(0, 1)).T, hue_map(view)
    strength = np.abs(slope[lips]).mean()
    beside_eyes = strength / (np.abs(slope[eyes]).mean() + 1e-4)
    levelness = strength / (upright[lips].mean() + 1e-4)
    if abs(slope[lips].mean()) > 0.85 * strength:  # One step, like the rim of a mask; lips make a line.
        return False
    redder = np.quantile(hue[lips], 0.8) - np.median(hue[_within(0.2 - 0.04j, 0.06 + 0.06j)])
    if vouched:
        return bool((strength > 0.025 or beside_eyes > 0.35) and levelness > 1 and redder > -0.05)
    is_grey = np.ptp(hue[lips]) < 0.01
    is_in_place = mouth.distance(Pose(LIPS)) < 0.15
    return bool(is_in_place and 0.35 < beside_eyes < 1.6 and levelness > 1.7 and (is_grey or redder > 0.005))


def _within(centre: complex, reach: complex) -> Bools:
    """The portrait's pixels within `reach` of `centre` or of its mirror image."""
    return np.outer(np.abs(_Y - centre.imag) < reach.imag, np.abs(np.abs(_X) - centre.real) < reach.real)


def recentred(portrait: Floats, slip: complex) -> Floats:
    """`portrait` with what was `slip` away from its place brought back there."""
    return _as_frame(portrait).cut(_TO_PIXELS.after(Pose(slip)), PORTRAIT) if slip else portrait


def _as_frame(portrait: Floats) -> Frame:
    return Frame((portrait * 255 + 0.5).astype(np.uint8))


def _levelling(image: Frame, face: Pose) -> Pose:
    """The turn and sideways shift that make the face symmetric: half of the way to its mirror image."""
    mirror = FaceTemplate(grey(image.cut(face, RIGID))[None, :, ::-1])
    whole_way = face.inverse().after(mirror.follow(image, face)[1])
    return Pose(whole_way.origin.real / 2, np.sqrt(whole_way.axis / abs(whole_way.axis)))


def _right_eye(view: Floats) -> complex:
    dark = gaussian_filter(view, 4.0) - gaussian_filter(view, 1.0)
    # An eye is a dark iris in light skin, but a bright white in dark skin.
    score = gaussian_filter(np.abs(dark), (1.0, 2.5)) + 0.3 * dark
    return _peak(score + score[:, ::-1], _EYE, 0.04 + 0.035j, 0.04 + 0.025j)


def _near(point: complex, spread: complex) -> Floats:
    across, down = (_X - point.real) / spread.real, (_Y - point.imag) / spread.imag
    return np.outer(np.exp(-0.5 * down**2), np.exp(-0.5 * across**2))


def _peak(score: Floats, expected: complex, doubt: complex, size: complex) -> complex:
    """The centre of the blob of about `size` that is strongest within about `doubt` of `expected`."""
    mass = np.maximum(score, 0) ** 2 + 1e-12
    centre = _POINTS.flat[np.argmax(mass * _near(expected, doubt))]
    for _ in range(6):
        weights = mass * _near(centre, size)
        centre = complex(weights.sum(axis=0) @ _X, weights.sum(axis=1) @ _Y) / weights.sum()
    return complex(centre)


def _lips(view: Floats) -> complex:
    """The middle of the lips: the row of their blob, and the column about which they are most symmetric."""
    score, midline = np.sqrt(lip_map(view)) @ np.exp(-0.5 * (_X / 0.07) ** 2), 0.0
    row = _peak(score[:, None], LIPS, 1 + 0.07j, 1 + 0.05j).imag
    hue = hue_map(view)
    slopes = [gaussian_filter(cue, 1.0, order=(1, 0)) for cue in (grey(view), hue)]
    for _ in range(2):
        near, symmetry = _near(complex(midline, row), 0.13 + 0.06j), np.zeros(2 * len(_X) - 1)
        for slope in slopes:
            detail = (slope * near)[np.abs(_Y - row) < 0.15]
            symmetry += sum(np.convolve(line, line) for line in detail) / ((detail**2).sum() + 1e-12)
        weights = np.maximum(symmetry - 0.7 * symmetry.max(), 0) + 1e-12
        midline = np.average(np.linspace(_X[0], _X[-1], len(symmetry)), weights=weights)
    # The top of the upper lip depends least on how much the mouth was open: where the score first rises.
    above = (row - 0.12 < _Y) & (row + 0.02 > _Y)
    rising = np.maximum.accumulate(score[above][score[above][:8].argmin() :])
    top = np.interp(0.55 * rising[0] + 0.45 * rising[-1], rising, _Y[above][-len(rising) :])
    return complex(midline, top + _UPPER_LIP)


def white_balance(portrait: Floats) -> Floats:
    """RGB gains that give the skin a standard tint at its own brightness. A grey video stays grey.

    Cameras drift between takes, and a model would spend classes on the difference.
    """
    skin = np.median(portrait[_near(0.2j, 0.24 + 0.22j) > 0.6], axis=0) + 0.01
    if np.ptp(skin) < 0.02:
        return np.ones(3)
    return np.clip(_SKIN_TINT * grey(skin) / skin, 0.5, 2.0)
