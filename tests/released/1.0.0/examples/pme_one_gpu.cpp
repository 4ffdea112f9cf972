// A PME solve for a code with no MPI that holds its grid on one GPU, and lets the node's others help. With no
// GPU, it runs on the host.
#include <hyfft/hyfft.hpp>

#include "wave.hpp"

int main() {
  const hyfft::Context context;  // this process alone, with all of its GPUs
  const hyfft::Box whole{{}, wave::size};
  hyfft::PmeProblem problem{wave::size};
  problem.grid = {{whole, context.devices().front()}};
  problem.computing_parts = static_cast<int>(context.devices().size());
  hyfft::PmeSolver<float> solver(context, problem);

  auto charge = solver.make_grid();
  auto potential = solver.make_grid();
  charge.upload(0, wave::charges(whole).data());
  const float* const my_charge = charge.data(0);  // a real code has arrays and a stream of its own
  float* const my_potential = potential.data(0);
  hyfft::Stream my_stream = nullptr;

  solver.set_ewald(wave::ewald);
  const hyfft::PmeSums sums = solver.solve_and_sum(my_charge, my_potential, my_stream);

  std::vector<float> values(whole.volume());
  potential.download(0, values.data());
  std::printf("%zu of %zu parts computed\n", solver.devices().size(), context.devices().size());
  const bool all_helped = solver.devices().size() == context.devices().size();
  return all_helped && wave::has_energy(sums.energy) && wave::has_potential(whole, values) ? 0 : 1;
}
