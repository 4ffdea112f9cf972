// Loads and stores in the narrow wire format. They give the same bits as `NarrowPair`, which explains it.
#pragma once

#include "kernels/fft/device/point.hpp"

namespace hyfft::fft {

/// A real is half of a pair, and a complex number a whole one.
Loading load_narrow(const ptx::Pointer& from, int reals, const ptx::Predicate& condition);

/// A real is never stored so, since the other half of its pair is another thread's.
void store_narrow(const ptx::Pointer& to, const ptx::Complex& value, const ptx::Predicate& condition);

}  // namespace hyfft::fft
