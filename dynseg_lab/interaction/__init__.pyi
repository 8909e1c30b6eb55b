from .gp import GPPosterior as GPPosterior
from .gp import gp_kernel as gp_kernel
from .gp import gp_posterior as gp_posterior
from .history import History as History
from .history import Sweep as Sweep
from .movements import ClassCurve as ClassCurve
from .rules import Reply as Reply
