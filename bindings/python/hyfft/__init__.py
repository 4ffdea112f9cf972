"""FFTs of grids distributed over many GPUs, on arrays of NumPy, CuPy and PyTorch.

`fftn`, `ifftn`, `rfftn` and `irfftn` need no set-up. The rest is the C++ library, under the same names.
"""

# NumPy comes first, since in conda it loads the newer libstdc++ that the environment's PyTorch needs.
import numpy  # noqa: F401

from . import _core
from ._atoms import AtomsProblem, Interaction, Pme, PmeParameters, choose_pme_parameters
from ._context import Context, choose_gpu
from ._core import Error
from ._fft import fftn, ifftn, irfftn, rfftn
from ._layouts import HOST, Box, Layout
from ._movements import Halo, HaloProblem, Reshape, ReshapeProblem
from ._operation import Footprint
from ._plan import Kind, Multiplier, Plan, Problem, Scaling, Wire
from ._plan_cache import clear_cache
from ._pme import PmeProblem, PmeSolver, PmeSums
from ._side import Field

__version__: str = _core.version

__all__ = [
    "HOST",
    "AtomsProblem",
    "Box",
    "Context",
    "Error",
    "Field",
    "Footprint",
    "Halo",
    "HaloProblem",
    "Interaction",
    "Kind",
    "Layout",
    "Multiplier",
    "Plan",
    "Pme",
    "PmeParameters",
    "PmeProblem",
    "PmeSolver",
    "PmeSums",
    "Problem",
    "Reshape",
    "ReshapeProblem",
    "Scaling",
    "Wire",
    "choose_gpu",
    "choose_pme_parameters",
    "clear_cache",
    "fftn",
    "ifftn",
    "irfftn",
    "rfftn",
]
