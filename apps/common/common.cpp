#include "apps/common/common.hpp"

#include <algorithm>
#include <cstdio>

#include "apps/common/timeout.hpp"

namespace app {

Index3 padded(const Extents& extents, Index filler) {
  Index3 all{filler, filler, filler};
  std::ranges::copy_backward(extents, all.end());
  return all;
}

Extents last_axes(const Index3& extents, std::size_t count) { return {extents.end() - count, extents.end()}; }

bool is_root() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank == 0;
}

bool is_on_gpus(const hyfft::Context& context) {
  return context.devices().front().kind == hyfft::Device::Kind::cuda;
}

std::string broadcast(std::string text, int from, MPI_Comm ranks) {
  auto length = static_cast<int>(text.size());
  with_timeout([&] { MPI_Bcast(&length, 1, MPI_INT, from, ranks); });
  text.resize(length);
  with_timeout([&] { MPI_Bcast(text.data(), length, MPI_CHAR, from, ranks); });
  return text;
}

void on_all_ranks(const std::function<void()>& work, MPI_Comm ranks) {
  int size = 0;
  MPI_Comm_size(ranks, &size);
  int culprit = size;
  std::string message;
  try {
    work();
  } catch (const std::exception& error) {
    message =
        dynamic_cast<const std::bad_alloc*>(&error) == nullptr ? error.what() : "out of memory on the host";
    MPI_Comm_rank(ranks, &culprit);
  }
  with_timeout([&] { MPI_Allreduce(MPI_IN_PLACE, &culprit, 1, MPI_INT, MPI_MIN, ranks); });
  if (culprit == size) return;
  fail("{}{}", size == 1 ? "" : fmt::format("rank {}: ", culprit), broadcast(message, culprit, ranks));
}

void print(const std::string& text) {
  if (is_root() && (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0))
    fail("cannot write to stdout");
}

std::string describe_warnings(const std::vector<std::string>& warnings) {
  std::string text = warnings.empty() ? "no warnings\n" : "warnings:\n";
  for (const std::string& warning : warnings) text += fmt::format("  {}\n", warning);
  return text;
}

}  // namespace app
