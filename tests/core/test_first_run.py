import os
import subprocess
import sys
import threading

import pytest

from dynseg_lab.cli.console import Console
from dynseg_lab.core.first_run import COMPILING, announce_compiling
from dynseg_lab.widgets.runner import Runner

PROGRAM = """
import sys
from dynseg_lab.core.arrays import kernel

@kernel
def power(x, n):
    return x**n

@kernel
def both(x):
    return power(x, 2) + power(x, 3)

print(both(2.0), power(3.0, 2), len(power._part.signatures), "scipy.linalg" in sys.modules)
"""


def python(*arguments, **variables):
    command, environment = [sys.executable, *map(str, arguments)], os.environ | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_only_the_first_run_compiles_and_it_says_so_once(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    first, second = (python(tmp_path / "program.py", NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert first.stdout.startswith("12.0 9.0 1 ") and first.stderr == COMPILING + "\n"
    assert second.stdout == "12.0 9.0 0 False\n" and not second.stderr


def test_a_fit_imports_no_library_that_it_does_not_need():
    fit = "import sys, numpy, dynseg_lab as dl; dl.HDS(2).fit(numpy.sin(numpy.arange(200.0) ** 1.2))"
    imported = python("-c", f"{fit}; print(*sys.modules)").stdout.split()
    assert not {"sklearn", "pandas", "joblib", "bokeh"} & set(imported)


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
