// One direction of a transform, from host memory through the context's parts and back.
#pragma once

#include <complex>
#include <hyfft/hyfft.hpp>

namespace hyfft::lammps {

enum class Direction { forward, backward };

/// This rank's share of a transform. Whichever the direction, it goes from `input` to `output`.
struct Shape {
  Index3 size{};
  Box input{};
  Box output{};
  Scaling scaling = Scaling::none;
  Kinds kinds{};
};

/// `Complex` is of floats or of doubles.
template <class Complex>
class HostTransform {
 public:
  /// Collective.
  HostTransform(const Context& context, const Shape& shape, Direction direction);

  /// Collective. Each array holds its box, dense and in C order. They may overlap.
  void run(const Complex* input, Complex* output);

 private:
  Direction direction_;
  Plan<Complex> plan_;
  Field<Complex> input_;
  Field<Complex> output_;
};

}  // namespace hyfft::lammps
