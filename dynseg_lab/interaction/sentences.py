"""Rules as sentences."""

from dataclasses import dataclass

from dynseg_lab.interaction.rules import Rule
from dynseg_lab.interaction.summaries import ClassSummary
from dynseg_lab.interaction.wording import time_text


@dataclass(frozen=True)
class Deed:
    """One side of a rule. `own_name` is the user's name for the class, or empty."""

    agent: str
    summary: ClassSummary
    own_name: str

    @property
    def name(self) -> str:
        return self.own_name or self.summary.name

    @property
    def clause(self) -> str:
        """Such as "coach says “up”" or "pupil's y rises by 1"."""
        phrase, movement = " ".join(self.summary.phrase), self.summary.movement
        if self.own_name:
            return f"{self.agent} {'says' if phrase else 'does'} “{self.own_name.strip('“”')}”"
        if phrase:
            return f"{self.agent} says “{phrase}”" + f" and their {movement}" * bool(movement)
        return f"{self.agent}'s {self.name}" if len(self.summary.start) else f"{self.agent} falls silent"


def sentence(rule: Rule, action: Deed, response: Deed, *, has_rate: bool) -> str:
    support = f"({rule.count} of {rule.out_of} times)"
    if rule.together:
        if action.own_name and action.own_name == response.own_name:
            return f"{action.clause} together with {response.agent} {support}."
        both = f"{action.agent} and {response.agent}"
        return f"{both} act together: {action.clause}, and {response.clause} {support}."
    answer = f" with “{response.own_name.strip('“”')}”" if response.own_name else f": {response.name}"
    lag = time_text(rule.lag, has_rate)
    return f"When {action.clause}, {response.agent} answers {lag} later{answer} {support}."
