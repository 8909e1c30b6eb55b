import pytest

from dynseg_lab.cli import main


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run dynseg-lab in an empty folder. Gives its output; with `fails`, its one error message."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        assert bool(stop.value.code) == fails, stop.value.code
        printed = capsys.readouterr()
        return (
            (stop.value.code if isinstance(stop.value.code, str) else printed.err) if fails else printed.out
        )

    return run
