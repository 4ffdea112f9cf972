// The spectrum of a real pass. Its tile has half of the first digit's frequencies, but memory has half of the
// halved axis's. So each mode lies in memory as it is or as its mirror image, and rows of any length and
// alignment need no extra step.
#pragma once

#include "kernels/fft/device/point.hpp"

namespace hyfft::fft {

Loader halved(const PassProblem& problem, const Loader& loader);
Storer halved(const PassProblem& problem, const Storer& storer);

}  // namespace hyfft::fft
