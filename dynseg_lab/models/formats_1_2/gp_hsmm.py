"""The fitted attributes of a `GPHSMM` or `CoupledGPHSMM` as named arrays."""

from typing import Any

import numpy as np

Tree = dict[str, Any]


def gp_hsmm_arrays(fitted: Tree) -> Tree:
    plain = (
        "n_classes",
        "rest_class",
        "min_length",
        "max_length",
        "stride",
        "kernel_width",
        "restart_scores",
    )
    tree = {name: fitted[f"{name}_"] for name in (*plain, "cancelled", "notes")}
    history = fitted["history_"]
    tree["recordings"] = {name: history["layout"][name] for name in ("titles", "n_frames", "rates")}
    tree["log_likelihoods"], tree["held_out_gain"] = history["log_likelihoods"], np.nan
    tree["agents"] = [_agent(fitted, i) for i in range(len(fitted["encoders_"]))]
    # Those versions did not record it, and this is what their features were for.
    phases = any(agent["embedding"] is not None for agent in tree["agents"])
    bouts = tree["rest_class"] is None and any(agent.get("tempering", 1) < 1 for agent in tree["agents"])
    tree["level"] = "phases" if phases else "bouts" if bouts else "actions"
    if "rules_" in fitted:
        # Those rules were never tested against chance.
        untested = {"together": False, "surprise": np.nan, "p_value": np.nan}
        tree["max_lag"] = fitted["max_lag_"]
        tree["rules"] = [
            _fields(rule, "agent", "action", "response", "count", "lag")
            | {"out_of": round(rule["count"] / rule["probability"]), **untested}
            for rule in fitted["rules_"]
        ]
    return tree


def _agent(fitted: Tree, index: int) -> Tree:
    encoder, model, habits = (fitted[name][index] for name in ("encoders_", "agent_models_", "habits_"))
    name, projection, phrasing = encoder["name"], encoder["projection"], encoder["phrasing"]
    agent = _fields(encoder, "name", "fps", "scale", "smoothing") | {
        "has_rate": encoder["fps"] != 1,
        "cleaning": None,
        "centred": False,
        "embedding": encoder.get("memory"),
        "projection": projection
        and _fields(projection, "mean", "scale", "basis", "explained", "channels", "image_shape"),
        "phrasing": phrasing and _fields(phrasing, "vocabulary", "pause", "instant_width"),
        "theta": model["words"],
        "history": _packed([state[index] for state in fitted["history_"]["cuts"]]),
    }
    agent |= _fields(model, "classes", "initial", "transition", "duration", "last_duration", "speaking")
    if motion := model["motion"]:
        agent |= {
            "gp_mean": motion["means"],
            "gp_inflation": motion["inflation"],
            "noise_covariance": motion["noise"],
        }
        agent |= {"tempering": motion["weight"], "n_past": motion.get("n_past", 0)}
    if coupling := model["coupling"]:
        agent |= {"lag_probabilities": coupling["lags"], "coupling_factors": coupling["factors"]}
    found = fitted["segmentations_"]
    if "lags_" in fitted:
        found = [each[name] for each in found]
        agent["lags"] = np.concatenate([each[name] for each in fitted["lags_"]])
        agent["given_partner"] = fitted["coupling_"][name]
    agent["segments"] = _packed(found)
    agent["summaries"] = [
        {name: habits[name][row] for name in ("start", "shift", "aimed")}
        | {"phrase": phrase, "example": None}
        | {"movement": _movement(agent, row, habits["shift"][row], fitted["stride_"]) if motion else ""}
        for row, phrase in enumerate(habits["phrases"])
    ]
    return agent


def _movement(agent: Tree, row: int, shift: Any, stride: int) -> str:
    """The description that those versions made from the curve whenever it was asked for."""
    projection, embedding, weights = agent["projection"], agent["embedding"], agent["duration"][row]
    means = agent["gp_mean"][row, : round(weights @ np.arange(1, len(weights) + 1) / weights.sum())]
    basis, scale = projection["basis"], projection["scale"]
    if projection["image_shape"] is not None:
        return f"image changes for {len(means) * stride / agent['fps']:.2f} s"
    names = projection["channels"] or [f"channel {i + 1}" for i in range(len(scale))]

    def clause(sizes: Any, wording: Any, values: Any, digits: int = 2) -> str:
        order = np.argsort(-np.abs(sizes), kind="stable")[:2]
        return " and ".join(
            f"{names[i]} " + wording(i).format(f"{float(f'{values[i]:.{digits}g}'):g}")
            for i in order[np.abs(sizes[order]) >= 0.6 * np.abs(sizes).max()]
        )

    if embedding is not None:
        *_, before, now = np.split(np.linalg.inv(embedding), len(embedding) // len(basis))
        to_speeds = (now - before).T @ basis * agent["fps"] / stride
        squares = agent["noise_covariance"][row] + means.T @ means / len(means)
        speeds = np.sqrt(np.einsum("dc,dc->c", squares @ to_speeds, to_speeds))
        return clause(speeds, lambda _: "moves at {} a second", speeds * scale)
    if shift.any():
        return clause(
            shift / scale, lambda i: "rises by {}" if shift[i] > 0 else "falls by {}", np.abs(shift)
        )
    path = means @ (basis * agent["scale"][:, None])
    swing = np.ptp(np.cumsum(path, axis=0) * stride if agent["smoothing"] else path, axis=0)
    if swing.max() > 1:
        return clause(swing, lambda _: "swings by {}", swing * scale)
    level = path.mean(axis=0)
    return (
        ""
        if agent["smoothing"]
        else clause(level, lambda _: "stays near {}", projection["mean"] + level * scale, 3)
    )


def _fields(record: Tree, *names: str) -> Tree:
    return {name: record[name] for name in names}


def _packed(segmentations: list[Tree]) -> Tree:
    packed = {name: np.concatenate([own[name] for own in segmentations]) for name in ("stops", "labels")}
    return packed | {"counts": np.array([len(own["stops"]) for own in segmentations])}
