// A plan of cuFFTMp.
#pragma once

#include <cufftXt.h>
#include <mpi.h>

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <utility>

#include "bindings/cufft/plan_table.hpp"
#include "bindings/cufft/transform.hpp"

namespace hyfft::cufft {

/// A plan has two distributions of its grid, which descriptors name by their format: two kinds of slabs, or
/// the caller's boxes. A transform starts in either, and ends in the other.
class DistributedPlan final : public Executor {
 public:
  void attach(MPI_Comm communicator);
  void set_boxes(int rank, const Layout& input, const Layout& output);
  void set_default_formats(cufftXtSubFormat forward, cufftXtSubFormat inverse);

  [[nodiscard]] bool is_distributed() const override { return true; }
  void make(const Shape& shape, std::size_t* work_bytes) override;
  bool execute(const Call& call, const PlanSettings& settings) override;

  /// Transforms data of this format, and returns the format of the result.
  cufftXtSubFormat execute(const Call& call, int format, Stream stream);

  [[nodiscard]] Device device() const;

  /// The bytes from the first to the last element that this rank has in a format.
  [[nodiscard]] Index bytes(int format) const;

  /// Room for this rank's data in both formats, with all of their padding.
  [[nodiscard]] Index capacity() const;

  /// Waits for the last call, and throws if it has failed on any rank.
  void synchronize() const;

 private:
  void require_unmade() const;
  [[nodiscard]] const Type& type() const;
  [[nodiscard]] std::array<cufftXtSubFormat, 2> formats() const;
  [[nodiscard]] int distribution_of(int format) const;
  [[nodiscard]] bool can_hold_field(int distribution) const;
  [[nodiscard]] Layout layout(int distribution, bool is_field) const;
  Transform& transform(int field_distribution, bool in_place);

  std::optional<MPI_Comm> communicator_;
  std::optional<std::array<Layout, 2>> boxes_;
  int boxes_rank_ = 0;
  std::optional<std::array<cufftXtSubFormat, 2>> default_formats_;  // by direction

  Shape shape_;
  std::optional<Type> type_;  // nothing until the plan is made
  std::optional<Context> context_;
  std::map<std::pair<int, bool>, Transform> transforms_;  // by the arguments of `transform`
};

}  // namespace hyfft::cufft
