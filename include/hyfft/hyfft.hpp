// hyfft: FFTs of grids distributed over many GPUs. This header brings in the whole interface. What is in
// `hyfft::detail` serves these headers alone, and may change in any release.
#pragma once

#include <hyfft/version.h>

#include <hyfft/context.hpp>
#include <hyfft/field.hpp>
#include <hyfft/halo.hpp>
#include <hyfft/options.hpp>
#include <hyfft/plan.hpp>
#include <hyfft/pme.hpp>
#include <hyfft/pme_solver.hpp>
#include <hyfft/reshape.hpp>
#include <hyfft/types.hpp>
