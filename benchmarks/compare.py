"""Accuracy and speed beside dynamax, hmmlearn, ruptures and claspy, as Markdown tables.

With no folder: the real recordings at hand, and the simulated kinds. docs/benchmarks.md gives the method.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from comparison import accuracy, cases, speed, trust
from comparison.processes import Limits, peer_python
from comparison.tools import TOOLS

from dynseg_lab.core.errors import InputError, check_choice, check_count, check_number

TABLES = ("accuracy", "spread", "warm", "start", "dirty", "rhythms", "nothing", "scaling")
GROUPS = {
    "ours": [name for name, tool in TOOLS.items() if not tool.peer],
    "peers": [name for name, tool in TOOLS.items() if tool.peer],
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folders", nargs="*", type=Path, metavar="FOLDER", help="CSV files with a label column")
    add("--separately", action="store_true", help="one fit per file, for labels that are local to a file")
    add("--block", type=int, default=1, metavar="N", help="average N frames into one")
    add(
        "--tables",
        metavar="A,B",
        help=f"some of {', '.join(TABLES)}; by default all, with folders the first four",
    )
    add("--tools", default="ours,peers", metavar="A,B", help=f"some of {', '.join([*GROUPS, *TOOLS])}")
    add("--results", type=Path, metavar="FILE", help="keep errors here, and show those of tools not run now")
    add("--time-limit", type=float, default=180, metavar="SECONDS", help="for one fit (default: 180)")
    add("--cores", type=int, default=1, metavar="N", help="for every tool (default: 1)")
    add("--rounds", type=int, default=3, metavar="N", help="repeats of each timing (default: 3)")
    default = Path(__file__).with_name(".venv")
    add(
        "--peers",
        type=Path,
        default=default,
        metavar="FOLDER",
        help="the other tools' environment; made if absent",
    )
    return parser.parse_args()


def compare(given: argparse.Namespace) -> None:
    tables = given.tables.split(",") if given.tables else TABLES[: 4 if given.folders else None]
    asked = {tool for name in given.tools.split(",") for tool in GROUPS.get(name, [name])}
    for table in tables:
        check_choice("Each of --tables", table, TABLES)
    for tool in asked:
        check_choice("Each of --tools", tool, [*GROUPS, *TOOLS])
    for option in ("block", "cores", "rounds"):
        check_count(f"--{option}", getattr(given, option))
    check_number("--time-limit", given.time_limit, least=0.01, most=1e6)
    if not given.folders and (given.separately or given.block > 1):
        raise InputError("--separately and --block need a folder.")
    chosen = [
        cases.from_folder(folder, separately=given.separately, block=given.block) for folder in given.folders
    ]
    chosen, tools = chosen or cases.standard(), [tool for tool in TOOLS if tool in asked]
    with_peers = asked & set(GROUPS["peers"]) and set(tables) - {"spread", "dirty", "nothing", "scaling"}
    limits = Limits(given.cores, given.time_limit, peer_python(given.peers) if with_peers else None)
    if "accuracy" in tables:
        accuracy.accuracy(chosen, tools, limits, given.results)
    if "spread" in tables:
        accuracy.spread(chosen, tools, limits)
    if "warm" in tables:
        speed.warm(chosen[0], tools, limits, given.rounds)
    if "start" in tables:
        speed.start(chosen[0], tools, limits, given.rounds)
    if "dirty" in tables:
        trust.dirty(
            chosen if given.folders else [c for c in chosen if c.name.startswith(("mocap6", "cmu86"))], tools
        )
    if "rhythms" in tables:
        for case in chosen if given.folders else cases.at_hand("rhythms", "Rhythms", separately=True):
            trust.rhythms(case, tools, limits)
    if "nothing" in tables:
        trust.nothing(tools)
    if "scaling" in tables:
        speed.scaling(tools, limits, given.rounds)


if __name__ == "__main__":
    try:
        compare(parse())
    except (InputError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Error: {error}")
