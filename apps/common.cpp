#include "apps/common.hpp"

#include <algorithm>
#include <cstdio>
#include <map>

namespace app {

bool is_root() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank == 0;
}

std::string broadcast(std::string text, int from) {
  auto length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, from, MPI_COMM_WORLD);
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, from, MPI_COMM_WORLD);
  return text;
}

void on_all_ranks(const std::function<void()>& work) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int culprit = ranks;
  std::string message;
  try {
    work();
  } catch (const std::exception& error) {
    message =
        dynamic_cast<const std::bad_alloc*>(&error) == nullptr ? error.what() : "out of memory on the host";
    MPI_Comm_rank(MPI_COMM_WORLD, &culprit);
  }
  MPI_Allreduce(MPI_IN_PLACE, &culprit, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (culprit == ranks) return;
  fail("{}{}", ranks == 1 ? "" : fmt::format("rank {}: ", culprit), broadcast(message, culprit));
}

void print(const std::string& text) {
  if (is_root() && (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0))
    fail("cannot write to stdout");
}

hyfft::Problem make_problem(const hyfft::Context& context, const Index3& size, bool is_real,
                            const std::string& layout, const Index3& kept) {
  hyfft::Problem problem{.size = size, .kept = kept};
  if (layout.empty()) return problem;
  const std::map<std::string, std::pair<Index3, Index3>> pieces{{"slab", {{0, 1, 1}, {1, 0, 1}}},
                                                                {"pencil", {{0, 0, 1}, {1, 0, 0}}},
                                                                {"brick", {{0, 0, 0}, {0, 0, 0}}}};
  problem.field = context.split(size, pieces.at(layout).first);
  Index3 modes{size[0], size[1], is_real ? size[2] / 2 + 1 : size[2]};
  std::ranges::transform(kept, modes, modes.begin(),
                         [](Index some, Index all) { return some == 0 ? all : some; });
  problem.spectrum = context.split(modes, pieces.at(layout).second);
  return problem;
}

}  // namespace app
