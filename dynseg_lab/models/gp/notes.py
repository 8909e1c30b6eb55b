"""Sentences on how far to believe a fit."""

from collections.abc import Callable
from dataclasses import replace

from dynseg_lab.core.fitting import one_blas_thread
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import compacted, runs
from dynseg_lab.inputs.agent_data import AgentData
from dynseg_lab.models.gp.plan import Plan, problem_of
from dynseg_lab.search.findings import findings
from dynseg_lab.search.selection import appraised

Notes = list[str] | Callable[[], list[str]]


def write_notes(
    first: list[str], agents: list[AgentData], plan: Plan, final: list[Segmentation], last: list[str]
) -> list[str]:
    """`final` holds each agent's segments, in frames. The motion is put to the test against one class."""
    notes = [note for agent in agents for note in agent.notes] + first
    for agent, encoder, start, segments in zip(agents, plan.encoders, plan.starts, final, strict=True):
        if encoder.phrasing and encoder.phrasing.fillers:
            fillers = ", ".join(f"“{word}”" for word in encoder.phrasing.fillers)
            notes.append(f"Passed over as fillers in what {agent.name} says: {fillers}.")
        if agent.motions:
            problem, segments = problem_of(agent, encoder), compacted(runs(segments, agent.bounds))
            with one_blas_thread():
                found = appraised(problem, segments, start.found.stride if start.found else plan.stride)
            found = replace(
                start.found or found, level=start.level, net_gain=found.net_gain, centred=encoder.centred
            )
            notes += [
                f"{agent.name}: " * (len(agents) > 1) + note
                for note in findings(problem, found, segments, agent.fps)
            ]
    return notes + last
