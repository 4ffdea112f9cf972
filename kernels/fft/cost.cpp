#include "kernels/fft/cost.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/fft/pass.hpp"

namespace hyfft::fft {
namespace {

constexpr Index kibibyte = 1024;
constexpr Index line_bytes = 128;
constexpr Index sector_bytes = 32;
constexpr Index enough_blocks = 256;  // to give each multiprocessor two
constexpr double impossible = std::numeric_limits<double>::infinity();

Index bytes_of(const Costs& costs, Index elements) { return elements * 2 * costs.real_bytes; }

// Several such tiles share a multiprocessor, and one computes while another loads.
Index ideal_tile_bytes(const Costs& costs) {
  return std::clamp(bytes_of(costs, costs.elements) / (2 * enough_blocks), 4 * kibibyte, 32 * kibibyte);
}

// A larger tile leaves the L1 cache too little room for the loads in flight.
Index largest_tile_bytes(const Costs& costs) { return costs.shared_bytes * 2 / 3; }

// Small grids pay for the launch, and for multiprocessors that get no tile.
double with_overheads(const Costs& costs, double cost, Index tile) {
  constexpr double launch_bytes = 5e6;  // copied in the time of a launch
  const double shortage = static_cast<double>(enough_blocks * tile) / static_cast<double>(costs.elements);
  return cost * std::sqrt(std::max(1.0, shortage)) +
         launch_bytes / static_cast<double>(bytes_of(costs, costs.elements));
}

}  // namespace

Index Costs::row_lanes(Index tile) const {
  return std::max<Index>(ideal_tile_bytes(*this) / bytes_of(*this, tile), 1);
}

Index Costs::column_lanes(Index first, Index second) const {
  const Index column = bytes_of(*this, first * second);
  // Across two axes, half a line is worth a tile of half the size.
  const Index wanted = (second == 1 ? line_bytes : line_bytes / 2) / bytes_of(*this, 1);
  const Index lanes =
      std::min(std::max(wanted, ideal_tile_bytes(*this) / column), largest_tile_bytes(*this) / column);
  return static_cast<Index>(std::bit_floor<std::size_t>(std::max<Index>(lanes, 1)));
}

double Costs::of_rows(Index row, Index factor) const {
  const Index bytes = bytes_of(*this, row * factor);
  if (factor > 1 && bytes > largest_tile_bytes(*this)) return impossible;
  const int steps = count_steps(row, real_bytes) + count_steps(factor, real_bytes);
  double cost = is_real ? 1.15 : 1.05;
  if (is_real && bytes_of(*this, row) < 4 * line_bytes && bytes > 40 * kibibyte)
    cost += 0.5;  // many rows' ends to untangle
  if (steps >= 3) cost += 0.04;
  if (steps >= 4) cost += real_bytes == 4 ? 0.3 : 0.12;
  for (const auto& [limit, surcharge] : {std::pair{40, 0.08}, {80, 0.1}, {120, 0.2}}) {
    if (bytes > limit * kibibyte) cost += surcharge;
  }
  return with_overheads(*this, cost, row * factor);
}

double Costs::of_columns(Index run, Index first, Index second) const {
  if (first * second == 1) return 0;
  const Index lanes = column_lanes(first, second);
  const Index run_bytes = bytes_of(*this, std::min(lanes, run));
  const Index bytes = bytes_of(*this, lanes * first * second);
  if (second > 1 && (run_bytes < sector_bytes || bytes > largest_tile_bytes(*this))) return impossible;
  double cost = second == 1 ? 1.08 : 1.25;
  if (run_bytes < line_bytes) cost += 0.17;
  if (run_bytes < line_bytes / 2) cost += 0.33;
  if (bytes > 40 * kibibyte && second == 1) cost += 0.1;
  if (bytes > 72 * kibibyte) cost += 0.2;
  if (bytes_of(*this, run) % sector_bytes != 0) cost += 0.2;  // runs straddle sectors
  return with_overheads(*this, cost, lanes * first * second);
}

}  // namespace hyfft::fft
