#include "tests/support/interpreter.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "tests/emulator/emulator.hpp"

namespace hyfft::test {

void interpret(const fft::Launches& launches, const fft::Launch& launch, const Operands& operands) {
  fft::Parameters parameters;
  launches.bind(launch, operands, launches.constants().data(), parameters);
  if (const std::optional<fft::TensorShape>& shape = launch.code.tensor;
      shape && parameters.has_tensor_map != 0) {
    emulator::encode_tensor_map(parameters.tensor_map.data(), parameters.arrays[fft::source],
                                shape->word_bytes, shape->extents, shape->strides, shape->box);
  }
  if (launch.ring.planes > 0) std::memset(parameters.counts, 0, launch.ring.count_bytes());
  emulator::run(emulator::parse(launch.code.source),
                {launch.code.blocks, launch.code.bounds.threads, launch.code.shared_bytes}, &parameters);
}

void interpret(const fft::Launches& launches, const Operands& operands) {
  for (const fft::Launch& launch : launches.list()) interpret(launches, launch, operands);
  if (const std::optional partial_sums = launches.partial_sums(operands)) {
    partial_sums->frame->sum_up(
        std::accumulate(partial_sums->of_blocks, partial_sums->of_blocks + partial_sums->blocks,
                        pme::Moments{}),
        operands.sums.as<double>());
  }
}

}  // namespace hyfft::test
