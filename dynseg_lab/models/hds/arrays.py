"""A fitted `HDS` as the named arrays of the model file, and back."""

from typing import TYPE_CHECKING

from dynseg_lab.core.intervals import Intervals
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.features import Projection
from dynseg_lab.features.cleaning import Cleaning
from dynseg_lab.linear.forward import Decisions, ForwardMerge
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.nearest import MergeTree
from dynseg_lab.linear.subspace import Subspace
from dynseg_lab.linear.system import Systems
from dynseg_lab.linear.tempering import Tempering
from dynseg_lab.models.base import as_tree
from dynseg_lab.models.file import Tree
from dynseg_lab.models.hds.encoding import Encoding
from dynseg_lab.models.hds.speakers import Speakers

if TYPE_CHECKING:
    from dynseg_lab.models.hds.estimator import HDS

_AS_THEY_ARE = (
    "fps",
    "regime",
    "level",
    "notes",
    "cancelled",
    "held_out_gain",
    "class_names",
    "restarts",
    "first_state",
    "reach",
    "objectives",
)


def to_arrays(hds: "HDS") -> Tree:
    encoding, forward, tree = hds.encoding_, hds.forward_, hds.tree_
    return {name: getattr(hds, f"{name}_") for name in _AS_THEY_ARE} | {
        "segmentations": list(map(as_tree, hds.segmentations_)),
        "cleaning": hds.cleaning_ and as_tree(hds.cleaning_),
        "projection": as_tree(encoding.projection),
        "centred": encoding.centred,
        "stride": encoding.stride,
        "subspace": encoding.subspace and as_tree(encoding.subspace),
        "systems": Systems.of(hds.systems_)._asdict(),
        "chain": as_tree(hds.chain_),
        "tempering": as_tree(hds.weighing_),
        "speakers": as_tree(hds.speakers_),
        "forward": as_tree(forward)
        | {
            "intervals": as_tree(forward.intervals),
            "decisions": [one._asdict() for one in forward.decisions],
        },
        "tree": as_tree(tree) | {"intervals": as_tree(tree.intervals)},
    }


def from_arrays(hds: "HDS", saved: Tree) -> None:
    for name in _AS_THEY_ARE:
        setattr(hds, f"{name}_", saved[name])
    hds.segmentations_ = [Segmentation(**one) for one in saved["segmentations"]]
    hds.cleaning_ = saved["cleaning"] and Cleaning(**saved["cleaning"])
    channels, shape = tuple(saved["projection"]["channels"]), saved["projection"]["image_shape"]
    projection = Projection(
        **saved["projection"] | {"channels": channels, "image_shape": shape and tuple(shape)}
    )
    subspace = saved["subspace"] and Subspace(**saved["subspace"])
    hds.encoding_ = Encoding(projection, saved["stride"], subspace, saved["centred"])
    hds.systems_ = Systems(**saved["systems"]).one_by_one()
    hds.chain_, hds.weighing_ = Chain(**saved["chain"]), Tempering(**saved["tempering"])
    hds.speakers_ = Speakers(**saved["speakers"])
    forward, tree = (
        part | {"intervals": Intervals(**part["intervals"])} for part in (saved["forward"], saved["tree"])
    )
    decisions = [Decisions(**one) for one in forward["decisions"]]
    hds._merges = ForwardMerge(**forward | {"decisions": decisions}), MergeTree(**tree)
