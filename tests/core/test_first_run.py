import os
import subprocess
import sys
import threading

import pytest

from dynseg_lab.cli.console import Console
from dynseg_lab.core.first_run import COMPILING, announce_compiling
from dynseg_lab.widgets.runner import Runner

PROGRAM = """
import numpy as np
from dynseg_lab.linear.nearest import closest_pair

print(closest_pair(1 - np.eye(2), np.ones(2), False)[:2])
"""


def python(*arguments, **variables):
    command, environment = [sys.executable, *map(str, arguments)], os.environ | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_only_the_first_run_compiles_and_it_says_so_once(tmp_path):
    first, second = (python("-c", PROGRAM, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert first.stdout == second.stdout == "(0, 1)\n"
    assert first.stderr == COMPILING + "\n" and not second.stderr


@pytest.mark.parametrize("quiet", [False, True])
def test_the_command_line_says_it_once_unless_quiet(quiet, capsys):
    console = Console(quiet)
    for _ in range(2):
        with console.progress():
            announce_compiling()
    assert capsys.readouterr() == ("", "" if quiet else COMPILING + "\n")


def test_a_widget_says_it_beside_its_progress_bar(capsys):
    runner, seen = Runner(), []

    def work(progress, cancel):
        elsewhere = threading.Thread(target=announce_compiling)
        elsewhere.start()
        elsewhere.join()
        return runner.children[0].value

    runner.submit(work, seen.append, seen.append)
    runner.wait()
    assert seen == ["Compiling (first run only)"] and capsys.readouterr() == ("", "")
