#include "bindings/lammps/host_transform.hpp"

#include <utility>
#include <vector>

namespace hyfft::lammps {
namespace {

// A slab for each device. Cut along the slowest axis, they follow each other in the host's array.
std::vector<Layout> cut(const Box& box, const std::vector<Device>& devices) {
  const auto boundary = [&](Index slab) {
    return box.lower[0] + box.extents()[0] * slab / std::ssize(devices);
  };
  std::vector<Layout> slabs;
  for (const Device device : devices) {
    Box slab = box;
    slab.lower[0] = boundary(std::ssize(slabs));
    slab.upper[0] = boundary(std::ssize(slabs) + 1);
    slabs.push_back({slab, device});
  }
  return slabs;
}

Problem problem_of(const Context& context, const Shape& shape, Direction direction) {
  Problem problem{.size = shape.size,
                  .field = cut(shape.input, context.devices()),
                  .spectrum = cut(shape.output, context.devices()),
                  .scaling = shape.scaling,
                  .overwrite_input = true,
                  .kinds = shape.kinds};
  if (direction == Direction::backward) std::swap(problem.field, problem.spectrum);
  return problem;
}

}  // namespace

template <class Complex>
HostTransform<Complex>::HostTransform(const Context& context, const Shape& shape, Direction direction)
    : direction_(direction),
      plan_(context, problem_of(context, shape, direction)),
      input_(direction == Direction::forward ? plan_.make_field() : plan_.make_spectrum()),
      output_(direction == Direction::forward ? plan_.make_spectrum() : plan_.make_field()) {}

template <class Complex>
void HostTransform<Complex>::run(const Complex* input, Complex* output) {
  for (std::size_t slab = 0; slab < input_.layouts().size(); ++slab) {
    input_.upload(slab, input);
    input += input_.layouts()[slab].box.volume();
  }
  if (direction_ == Direction::forward) {
    plan_.forward(input_, output_);
  } else {
    plan_.backward(input_, output_);
  }
  for (std::size_t slab = 0; slab < output_.layouts().size(); ++slab) {
    output_.download(slab, output);
    output += output_.layouts()[slab].box.volume();
  }
}

template class HostTransform<std::complex<float>>;
template class HostTransform<std::complex<double>>;

}  // namespace hyfft::lammps
