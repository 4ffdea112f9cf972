"""FFTs of grids distributed over many GPUs, on arrays of NumPy, CuPy, PyTorch and JAX.

The functions of `numpy.fft` need no set-up. The rest is the C++ library, under the same names.
"""

# NumPy comes first, since in conda it loads the newer libstdc++ that the environment's PyTorch needs.
import numpy  # noqa: F401
from numpy.fft import fftfreq, rfftfreq

from . import _core, scipy_backend
from ._atoms import AtomsProblem, Interaction, Pme, PmeParameters, choose_pme_parameters
from ._context import Context, choose_gpu
from ._core import Error
from ._fft import (
    fft,
    fft2,
    fftn,
    fftshift,
    hfft,
    hfft2,
    hfftn,
    ifft,
    ifft2,
    ifftn,
    ifftshift,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)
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
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "hfft2",
    "hfftn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
    "scipy_backend",
]
