from types import SimpleNamespace

from dynseg_lab.course.memory import spare_kernel


def kernels(**states):
    """Kernels in these states, of which the first was used longest ago."""
    return {
        name: SimpleNamespace(execution_state=state, last_activity=time)
        for time, (name, state) in reversed(list(enumerate(states.items())))
    }


def test_the_kernel_idle_for_longest_is_spare_but_never_a_busy_one_or_the_latest():
    assert spare_kernel(kernels(a="idle", b="idle", c="idle")) == "a"
    assert spare_kernel(kernels(a="busy", b="starting", c="idle", d="idle")) == "c"
    assert spare_kernel(kernels(a="busy", b="idle")) is None
    assert spare_kernel({}) is None
