// What the tests in this folder share. It uses only the public headers.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <functional>
#include <hyfft/hyfft.hpp>
#include <string>

namespace hyfft::test::process {

using Complex = std::complex<double>;

/// On the host, the first is transformed by threaded plans of FFTW's, and the second in threaded sweeps.
constexpr Index3 long_line{1, 1, 1 << 17};
constexpr Index3 cube{64, 64, 32};

Context host_context();

/// Collective. Transforms fresh random data into poisoned arrays, and compares some modes with direct sums.
void expect_right(Plan<Complex>& plan);

/// Runs `work` in a forked child, which must meet all expectations, exit, and not hang.
void in_child(const std::function<void()>& work);

/// Expects an Error whose message has those words.
void expect_error(const std::function<void()>& work, const std::string& words);

/// A figure in /proc/self/status, such as "VmHWM:".
Index status_bytes(const std::string& key);

/// Asks in a child process, so that this one does not initialise CUDA.
bool has_gpu();

}  // namespace hyfft::test::process
