"""What the line under the tabs says."""

from dynseg_lab.workbench.project import Project
from dynseg_lab.workbench.runs import BenchRun
from dynseg_lab.workbench.settings import model_label


def describe_run(run: BenchRun, waiting_names: list[str], has_corrections: bool) -> str:
    """The result, and whatever of the user's is not in it."""
    mover = f" ({run.dataset.mover} alone)" * (run.dataset.given_to(run.model_name)[1] != "data")
    model = "The saved " * bool(run.saved_model) + model_label(run.model_name)
    sentences = [f"{model} on {run.dataset.title}{mover}: {run.result.summary}."]
    if left_out := [path.name for path in run.dataset.left_out]:
        more = f" and {len(left_out) - 1} more" * (len(left_out) > 1)
        sentences.append(f"Left out: {left_out[0]}{more} (see Data).")
    if waiting_names:
        sentences.append(
            f"No class has the frames of {', '.join(f'“{name}”' for name in waiting_names)} now."
        )
    if has_corrections and not run.result.edits:
        sentences.append("Your corrections of another fit are kept under Correct.")
    return " ".join(sentences)


def greeting(project: Project) -> str:
    lost = f"Files have changed or gone, so {' and '.join(project.losses)} stayed in the earlier project. "
    return "Your earlier work is back. " + lost * bool(project.losses)
