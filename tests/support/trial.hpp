// Runs a case as a caller who owns the memory would, and checks all that hyfft promises of it.
#pragma once

#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "kernels/device/part.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test {

using Bytes = std::vector<std::byte>;

/// Memory of a part, with a copy on the host. It starts out poisoned: every real in it is a NaN.
class Mirror {
 public:
  Mirror(const Part& part, Index bytes);

  [[nodiscard]] Address address() const { return memory_->address(); }
  Bytes& host() { return host_; }
  void push();
  void pull();

 private:
  Bytes host_;
  std::unique_ptr<Allocation> memory_;
};

/// This rank's entries of a list that has one for each part of the whole machine, placed on its devices.
std::vector<Layout> my_layouts(const Case& problem, const std::vector<Layout>& all);

struct Outcome {
  double error = 0;         ///< relative L2 over all ranks, the larger of the two directions'
  Bytes bits;               ///< of this rank's outputs
  std::string description;  ///< of the plan
};

/// Collective. Transforms new random data each way, `repeats` times, into poisoned arrays. Fails the test
/// unless the last is the reference's to 1e-6 or 2e-15 (on a narrow wire, 1e-3 or 1e-7), the input is
/// intact, and nothing outside the boxes is written.
Outcome run_trial(const Case& problem, int repeats = 1);

/// Collective. The same for the case's convolution, with random tables that must stay intact too. Each repeat
/// has a new input and new tables at the same addresses.
Outcome run_convolution_trial(const Case& problem, int repeats = 1);

/// Collective. The relative error in the L2 norm. Only the field's rank 0 gets the true figure; the others
/// get one of the size of rounding.
template <class T>
double error_in(const Field<T>& field, const Grid& expected) {
  std::vector<T> found = narrow<T>(expected);
  field.gather_to(found.data());
  long double errors = 0;
  long double values = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    errors += std::norm(Precise(found[i]) - expected.values[i]);
    values += std::norm(expected.values[i]);
  }
  return static_cast<double>(std::sqrt(errors / values));
}

/// A case in which each rank has that many parts, and both sides are open.
Case open_case(const Index3& size, Element element, int parts);

}  // namespace hyfft::test
