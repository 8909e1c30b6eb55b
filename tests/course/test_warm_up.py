import importlib
import pkgutil

from numba.core.dispatcher import Dispatcher

import dynseg_lab
from dynseg_lab.course.warm_up import warm_up


def test_warm_up_reaches_every_kernel():
    kernels = {}
    for found in pkgutil.walk_packages(dynseg_lab.__path__, "dynseg_lab."):
        if "@kernel" in found.module_finder.find_spec(found.name).loader.get_source(found.name):
            values = vars(importlib.import_module(found.name)).values()
            kernels |= {value.py_func: value for value in values if isinstance(value, Dispatcher)}
    warm_up()
    # A kernel that another calls is stored inside its caller.
    inner = {name for function in kernels for name in function.__code__.co_names}
    cold = [f.__name__ for f, kernel in kernels.items() if not kernel.signatures and f.__name__ not in inner]
    assert kernels and not cold
