// Lists the designs of a pass: for each factorization, its batch columns, clusters, threads and way of
// loading.
#pragma once

#include <functional>

#include "kernels/fft/device/design.hpp"
#include "kernels/fft/plan/gpu_limits.hpp"

namespace hyfft::fft {

struct Search {
  bool is_thorough = true;  ///< or else a few designs will do, to compare FFT plans
  int threads = 0;          ///< if not 0, the designs all have that many
};

/// Visits the plausible designs that fit the GPU. They have no layout of shared memory yet.
void list_designs(const PassProblem& problem, const GpuLimits& gpu_limits, const Search& search,
                  const std::function<void(const Design&)>& visit);

/// Adds the layout of shared memory, whose padding may cost a resident block. False if none is left.
bool complete_design(const PassProblem& problem, Design& design, const GpuLimits& gpu_limits);

/// An estimate for one thread.
int count_registers(const Pass& pass);

}  // namespace hyfft::fft
