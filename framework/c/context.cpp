// Context, for C.
#include <optional>

#include "comm/bootstrap/process_end.hpp"
#include "framework/c/for_bindings.hpp"
#include "framework/c/handles.hpp"

using namespace hyfft;
using namespace hyfft::c;

namespace {

// Collective. With no `communicator`, this process is alone.
hyfft_context make_context(std::optional<MPI_Comm> communicator, size_t count,
                           const hyfft_device* given_devices, const hyfft_options* given_options) {
  const auto take_options = [&] { return options_of(given_options); };
  const Communicator ranks =
      communicator ? Communicator(*communicator, detail::find_timeout(take_options)) : Communicator();
  std::vector<Device> devices;
  Options options;
  ranks.agree([&] {
    devices = take_list(count, given_devices, "devices", device_of);
    options = take_options();
  });
  return {communicator ? Context(*communicator, devices, options) : Context(devices, options)};
}

// MPI would end the process if it were not running or if the handle were not valid, so both are checked here.
MPI_Comm from_fortran(MPI_Fint handle) {
  require_usable_mpi();
  MPI_Comm communicator = MPI_Comm_f2c(handle);
  if (communicator == MPI_Comm{}) fail("{} is not the Fortran handle of a communicator", handle);
  return communicator;
}

}  // namespace

int hyfft_choose_gpu() {
  const std::optional<Device> gpu = choose_gpu();
  return gpu ? gpu->ordinal : -1;
}

hyfft_status hyfft_context_create(MPI_Comm communicator, size_t count, const hyfft_device* devices,
                                  const hyfft_options* options, hyfft_context** context) {
  return hand_out(context, [&] { return make_context(communicator, count, devices, options); });
}

hyfft_status hyfft_context_create_fortran(MPI_Fint communicator, size_t count, const hyfft_device* devices,
                                          const hyfft_options* options, hyfft_context** context) {
  return hand_out(context, [&] { return make_context(from_fortran(communicator), count, devices, options); });
}

hyfft_status hyfft_context_create_alone(size_t count, const hyfft_device* devices,
                                        const hyfft_options* options, hyfft_context** context) {
  return hand_out(context, [&] { return make_context(std::nullopt, count, devices, options); });
}

hyfft_status hyfft_context_imagine(const char* machine_file, int gpus, hyfft_context** context) {
  return hand_out(
      context, [&] { return hyfft_context{Context::imagine(require(machine_file, "machine file"), gpus)}; });
}

void hyfft_context_destroy(hyfft_context* context) { delete context; }

void hyfft::c::stop_waiting_for_ranks() { is_process_ending = true; }

hyfft_status hyfft_context_rank(const hyfft_context* context, int* rank) {
  return guard(context, [&] { *require(rank, "rank") = context->core.rank(); });
}

hyfft_status hyfft_context_ranks(const hyfft_context* context, int* ranks) {
  return guard(context, [&] { *require(ranks, "ranks") = context->core.ranks(); });
}

hyfft_status hyfft_context_devices(const hyfft_context* context, size_t capacity, hyfft_device* devices,
                                   size_t* count) {
  return guard(context, [&] { give_list(context->core.devices(), capacity, devices, count); });
}

hyfft_status hyfft_context_split(const hyfft_context* context, const hyfft_index size[3],
                                 const hyfft_index pieces[3], size_t capacity, hyfft_layout* layouts,
                                 size_t* count) {
  return guard(context, [&] {
    give_list(context->core.split(take_three<Index>(size, "size"), take_three<Index>(pieces, "pieces")),
              capacity, layouts, count);
  });
}

hyfft_status hyfft_context_report(const hyfft_context* context, const char** json) {
  return guard(context, [&] {
    context->ranks().agree([&] { require_result(json); });
    give_text(context->core.report(), json);
  });
}
