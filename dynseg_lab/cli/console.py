"""What the command prints while it works."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from dynseg_lab.core.first_run import COMPILING, when_compiling
from dynseg_lab.core.fitting import Progress, ProgressCallback


class Console:
    """Lines on standard output and a progress bar on standard error, unless `quiet`."""

    def __init__(self, quiet: bool = False) -> None:
        self.quiet = quiet
        self._explained = False

    def say(self, line: str) -> None:
        if not self.quiet:
            # Users' names may hold control characters, or letters that the terminal lacks.
            text = "".join(character if character.isprintable() else " " for character in line)
            encoding = sys.stdout.encoding or "utf-8"
            print(text.encode(encoding, "replace").decode(encoding), flush=True)

    @contextmanager
    def progress(self) -> Iterator[ProgressCallback]:
        """A callback that draws each stage's progress on one line. In a log, stages are listed instead."""
        layout = "{desc} {bar:24} {n}/{total} [{elapsed}]"
        with (
            tqdm(total=1, bar_format=layout, leave=False, disable=self.quiet or None) as bar,
            when_compiling(self._explain_compiling),
        ):
            stages: list[str] = []

            def show(progress: Progress) -> None:
                if stages[-1:] != [progress.stage]:
                    stages.append(progress.stage)
                    if bar.disable and not self.quiet and stages.count(progress.stage) == 1:
                        print(f"{progress.stage} ...", file=sys.stderr, flush=True)
                    bar.set_description_str(progress.stage, refresh=False)
                    bar.reset(progress.total)
                bar.total = progress.total
                bar.update(progress.done - bar.n)

            yield show

    def _explain_compiling(self) -> None:
        if not self.quiet and not self._explained:
            self._explained = True
            tqdm.write(COMPILING, file=sys.stderr)
