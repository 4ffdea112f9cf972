// A PME solve with one rank on each node, which drives all of the node's GPUs. With none, it runs on the
// host.
#include <hyfft/hyfft.hpp>

#include "wave.hpp"

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);

  const hyfft::Context context(MPI_COMM_WORLD);  // a part on each GPU of the node
  hyfft::PmeProblem problem{wave::size};
  problem.grid = context.split(wave::size, {0, 1, 1});  // a slab for each part
  problem.order = 4;
  hyfft::PmeSolver<float> solver(context, problem);
  auto charge = solver.make_grid();
  auto potential = solver.make_grid();

  for (std::size_t part = 0; part < problem.grid.size(); ++part)
    charge.upload(part, wave::charges(problem.grid[part].box).data());
  solver.set_ewald(wave::ewald);  // the cell, alpha and Coulomb's constant; again whenever they change
  const hyfft::PmeSums sums = solver.solve_and_sum(charge, potential);

  bool is_right = wave::has_energy(sums.energy);
  for (std::size_t part = 0; part < problem.grid.size(); ++part) {
    std::vector<float> values(problem.grid[part].box.volume());
    potential.download(part, values.data());
    is_right = is_right && wave::has_potential(problem.grid[part].box, values);
  }
  MPI_Finalize();
  return is_right ? 0 : 1;
}
