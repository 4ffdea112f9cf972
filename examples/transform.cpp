#include <cstdio>
#include <hyfft/hyfft.hpp>

int main(int argc, char** argv) {
  hyfft::choose_gpu();  // if there is one rank for each GPU
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  const hyfft::Context context(MPI_COMM_WORLD);    // this rank's share of the node's GPUs
  hyfft::Plan<float> plan(context, {64, 64, 64});  // real field, half spectrum
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  std::vector<std::complex<float>> modes(64 * 64 * 33);
  field.scatter_from(std::vector<float>(64 * 64 * 64, 1).data());
  plan.forward(field, spectrum);
  spectrum.gather_to(modes.data());
  if (context.rank() == 0) std::printf("mean = %g\n", modes[0].real() / (64 * 64 * 64));
  MPI_Finalize();
}
