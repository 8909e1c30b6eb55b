"""The fitted attributes of the GP models under the names of the file format, and back."""

from typing import Any

import numpy as np

from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.features import Projection
from dynseg_lab.features.agent_encoder import AgentEncoder
from dynseg_lab.features.cleaning import Cleaning
from dynseg_lab.features.speech import Phrasing
from dynseg_lab.interaction.agent import AgentModel
from dynseg_lab.interaction.coupling import Coupling
from dynseg_lab.interaction.history import History, Layout
from dynseg_lab.interaction.motion import MotionModel
from dynseg_lab.interaction.rules import Rule
from dynseg_lab.interaction.summaries import ClassSummary
from dynseg_lab.models.base import as_tree
from dynseg_lab.models.file import Tree

_PLAIN = ["n_classes", "rest_class", "min_length", "max_length", "stride", "kernel_width"]
_PLAIN += ["restart_scores", "cancelled", "level"]
# Each record's fields in order, by their names in an agent's part of the file.
_CHAIN = ("classes", "initial", "transition", "duration", "last_duration")
_MOTION = ("gp_mean", "gp_inflation", "noise_covariance", "tempering", "n_past")
_COUPLING = ("lag_probabilities", "coupling_factors")


def to_arrays(fitted: dict[str, Any]) -> Tree:
    history: History = fitted["history_"]
    layout, found = history.layout, fitted["segmentations_"]
    agents = []
    for i, (encoder, model) in enumerate(zip(fitted["encoders_"], fitted["agent_models_"], strict=True)):
        own = found if len(layout.names) == 1 else [each[encoder.name] for each in found]
        agent = as_tree(encoder) | {"theta": model.words, "speaking": model.speaking}
        agent |= {
            name: agent[name] and as_tree(agent[name]) for name in ("cleaning", "projection", "phrasing")
        }
        for names, record in ((_CHAIN, model), (_MOTION, model.motion), (_COUPLING, model.coupling)):
            agent |= dict(zip(names, as_tree(record).values(), strict=False)) if record else {}
        agent["summaries"] = list(map(as_tree, fitted["summaries_"][i]))
        agent["segments"], agent["history"] = _packed(own), _packed([state[i] for state in history.states])
        if "lags_" in fitted:
            agent["lags"] = np.concatenate([each[encoder.name] for each in fitted["lags_"]])
            agent["given_partner"] = fitted["coupling_"][encoder.name]
        agents.append(agent)
    tree = {name: fitted[f"{name}_"] for name in _PLAIN}
    tree["recordings"] = {"titles": layout.titles, "n_frames": layout.n_frames, "rates": layout.rates}
    if "lags_" in fitted:
        tree |= {"max_lag": fitted["max_lag_"], "rules": list(map(as_tree, fitted["rules_"]))}
    return tree | {"log_likelihoods": history.log_likelihoods, "agents": agents}


def from_arrays(tree: Tree) -> dict[str, Any]:
    agents = tree["agents"]
    layout = Layout(tuple(agent["name"] for agent in agents), **tree["recordings"], stride=tree["stride"])
    found = [
        [Segmentation(own.stops, own.labels, float(fps), title) for own, fps, title in rows]
        for rows in (zip(_unpacked(a["segments"]), layout.rates, layout.titles, strict=True) for a in agents)
    ]
    states = [list(state) for state in zip(*(_unpacked(agent["history"]) for agent in agents), strict=True)]
    fitted = {f"{name}_": tree[name] for name in _PLAIN} | {
        "encoders_": list(map(_encoder, agents)),
        "agent_models_": list(map(_model, agents)),
        "summaries_": [[ClassSummary(**_tupled(own)) for own in agent["summaries"]] for agent in agents],
        "segmentations_": layout.by_recording(found),
        "history_": History(layout, states, tree["log_likelihoods"]),
    }
    if "rules" not in tree:
        return fitted
    lags = [np.split(agent["lags"], np.cumsum(agent["segments"]["counts"])[:-1]) for agent in agents]
    return fitted | {
        "max_lag_": tree["max_lag"],
        "rules_": [Rule(**rule) for rule in tree["rules"]],
        "coupling_": {agent["name"]: agent["given_partner"] for agent in agents},
        "lags_": layout.by_recording(lags),
    }


def _encoder(agent: Tree) -> AgentEncoder:
    projection = agent["projection"] and Projection(**_tupled(agent["projection"]))
    phrasing = agent["phrasing"] and Phrasing(**_tupled(agent["phrasing"]))
    plain = {
        name: agent[name]
        for name in ("name", "fps", "has_rate", "scale", "smoothing", "embedding", "centred")
    }
    cleaning = agent["cleaning"] and Cleaning(**agent["cleaning"])
    return AgentEncoder(cleaning=cleaning, projection=projection, phrasing=phrasing, **plain)


def _model(agent: Tree) -> AgentModel:
    motion = MotionModel(*(agent[name] for name in _MOTION)) if _MOTION[0] in agent else None
    coupling = Coupling(*(agent[name] for name in _COUPLING)) if _COUPLING[0] in agent else None
    chain = {name: agent[name] for name in _CHAIN}
    return AgentModel(
        **chain, motion=motion, words=agent["theta"], speaking=agent["speaking"], coupling=coupling
    )


def _packed(segmentations: list[Segmentation]) -> Tree:
    return {
        "stops": np.concatenate([own.stops for own in segmentations]),
        "labels": np.concatenate([own.labels for own in segmentations]),
        "counts": np.array(list(map(len, segmentations))),
    }


def _unpacked(packed: Tree) -> list[Segmentation]:
    edges = np.cumsum(packed["counts"])[:-1]
    return list(map(Segmentation, np.split(packed["stops"], edges), np.split(packed["labels"], edges)))


def _tupled(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _tupled(item) for name, item in value.items()}
    return tuple(map(_tupled, value)) if isinstance(value, list) else value
