#include "apps/bench/reference/ghosts.hpp"

#include <cstdint>
#include <numeric>

#include "apps/common/timeout.hpp"

namespace app {
namespace {

bool contains(const Box& box, const Index3& point) {
  const auto spans = [&](int axis) {
    return box.lower[axis] <= point[axis] && point[axis] < box.upper[axis];
  };
  return spans(0) && spans(1) && spans(2);
}

std::complex<double> scramble(Index seed, Index batch_index, const Index3& point) {
  std::uint64_t hash = 1;
  for (const Index number : {seed, batch_index, point[0], point[1], point[2]})
    hash = ((hash ^ hash >> 32U) + number) * 0xD1342543DE82EF95ULL;
  return {static_cast<double>(1 + (hash >> 56U)), static_cast<double>(1 + (hash >> 48U) % 256)};
}

std::complex<double> owners_value(Index batch_index, const Index3& point) {
  return scramble(0, batch_index, point);
}

}  // namespace

Ghosts::Ghosts(const hyfft::HaloProblem& problem, MPI_Comm communicator) : size_(problem.size) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &ranks);
  std::vector<int> bytes(ranks);
  std::vector<int> starts(ranks + 1);
  bytes[rank] = static_cast<int>(problem.arrays.size() * sizeof(ArrayBoxes));
  with_timeout(
      [&] { MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, bytes.data(), 1, MPI_INT, communicator); });
  std::partial_sum(bytes.begin(), bytes.end(), starts.begin() + 1);

  arrays_.resize(starts.back() / sizeof(ArrayBoxes));
  first_own_ = starts[rank] / sizeof(ArrayBoxes);
  for (std::size_t i = 0; i < problem.arrays.size(); ++i)
    arrays_[first_own_ + i] = {problem.arrays[i].box, problem.owned[i]};
  with_timeout([&] {
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, arrays_.data(), bytes.data(), starts.data(), MPI_BYTE,
                   communicator);
  });
}

std::complex<double> Ghosts::at_first(const ArrayPoint& where) const {
  return at_first(first_own_ + where.array, where.batch_index, where.point);
}

std::complex<double> Ghosts::filled(const ArrayPoint& where) const {
  return owners_value(where.batch_index, image_from({}, where.point));
}

std::complex<double> Ghosts::added(const ArrayPoint& where) const {
  if (!contains(arrays_[first_own_ + where.array].owned, where.point)) return at_first(where);
  std::complex<double> sum;
  for (std::size_t array = 0; array < arrays_.size(); ++array) {
    const Box& box = arrays_[array].box;
    const Index3 first = image_from(box.lower, where.point);
    for (Index x = first[0]; x < box.upper[0]; x += size_[0]) {
      for (Index y = first[1]; y < box.upper[1]; y += size_[1]) {
        for (Index z = first[2]; z < box.upper[2]; z += size_[2])
          sum += at_first(array, where.batch_index, {x, y, z});
      }
    }
  }
  return sum;
}

std::complex<double> Ghosts::at_first(std::size_t array, Index batch_index, const Index3& point) const {
  if (contains(arrays_[array].owned, point)) return owners_value(batch_index, point);
  return 256.0 + scramble(1 + static_cast<Index>(array), batch_index, point);
}

Index3 Ghosts::image_from(const Index3& lower, Index3 point) const {
  for (int axis = 0; axis < 3; ++axis) {
    while (point[axis] < lower[axis]) point[axis] += size_[axis];
    while (point[axis] - size_[axis] >= lower[axis]) point[axis] -= size_[axis];
  }
  return point;
}

}  // namespace app
