"""How far to believe a fit."""

from dataclasses import replace

from dynseg_lab.core.fitting import one_blas_thread
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import compacted, runs
from dynseg_lab.inputs.agent_data import AgentData
from dynseg_lab.models.gp.plan import Plan, problem_of
from dynseg_lab.search.findings import findings
from dynseg_lab.search.selection import appraised

Appraisal = tuple[list[str], float]
"""The notes, and the nats per frame by which the classes predict unseen motion better than one class does."""


def appraise(
    agents: list[AgentData], plan: Plan, final: list[Segmentation], first: list[str], last: list[str]
) -> Appraisal:
    """`final` holds each agent's segments, in frames. The notes go between `first` and `last`."""
    notes, gains = [note for agent in agents for note in agent.notes] + first, []
    for agent, encoder, start, segments in zip(agents, plan.encoders, plan.starts, final, strict=True):
        if encoder.phrasing and encoder.phrasing.fillers:
            fillers = ", ".join(f"“{word}”" for word in encoder.phrasing.fillers)
            notes.append(f"Passed over as fillers in what {agent.name} says: {fillers}.")
        if agent.motions:
            problem, segments = problem_of(agent, encoder), compacted(runs(segments, agent.bounds))
            with one_blas_thread():
                found = appraised(problem, segments, start.found.stride if start.found else plan.stride)
            gains.append(found.net_gain)
            found = replace(
                start.found or found, level=start.level, net_gain=gains[-1], centred=encoder.centred
            )
            whose = f"{agent.name}: " if len(agents) > 1 else ""
            notes += [whose + note for note in findings(problem, found, segments, agent.fps)]
    return notes + last, sum(gains) / max(len(gains), 1)
