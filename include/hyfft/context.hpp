// The ranks and devices that plans are made for.
#pragma once

#include <hyfft/config.h>

#include <hyfft/options.hpp>
#include <hyfft/types.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace hyfft {

namespace detail {
struct ContextState;
}  // namespace detail

/// For a job with one rank for each GPU. Call it before `MPI_Init`, so that MPI can choose the network card
/// nearest to the rank's GPU. It finds that GPU from the launcher's local rank or from HYFFT_DEVICES, makes
/// it this thread's current one, and returns it. Contexts then take it by default, unless they find that a
/// node's ranks see different GPUs.
///
/// In any other job it does nothing, and returns nothing. Nor does it report errors: all ranks learn of them
/// when they make a context or a plan.
HYFFT_API std::optional<Device> choose_gpu() noexcept;

/// A group of ranks, each with a list of parts. A part is one device's share of a grid; a device named twice
/// is two parts. Copies share one state, and plans may outlive the context.
class HYFFT_API Context {
 public:
  /// A context of this process alone. It calls no MPI function, so it needs no `MPI_Init`. If `devices` is
  /// empty, it takes those of HYFFT_DEVICES, or else the GPU of `choose_gpu`, or else all visible GPUs, or
  /// else one host part. `options` are the defaults of its plans.
  explicit Context(const std::vector<Device>& devices = {}, const Options& options = {});

#if HYFFT_WITH_MPI
  /// Collective. The same for all ranks of `communicator`, which is duplicated. By default, the ranks of a
  /// node divide its GPUs among them.
  explicit Context(MPI_Comm communicator, const std::vector<Device>& devices = {},
                   const Options& options = {});
#endif

  /// A context for the machine that a JSON file describes. It serves only `Plan::predict`, and needs no GPU
  /// and no MPI. `devices` and `split` cover all of its GPUs, numbered node by node. If `gpus` is 0, the file
  /// says how many there are.
  static Context imagine(const std::string& machine_file, int gpus = 0);

  [[nodiscard]] int rank() const;
  [[nodiscard]] int ranks() const;

  /// The device of each of this rank's parts.
  [[nodiscard]] const std::vector<Device>& devices() const;

  /// A ready-made domain decomposition. It cuts a grid evenly into one box for each part of each rank, and
  /// returns this rank's dense layouts. Parts take the boxes in C order. `pieces` says how many boxes lie
  /// along each axis, and its zeros are replaced by counts that are as equal as they can be. For example,
  /// `{0, 1, 1}` gives slabs, `{0, 0, 1}` pencils and `{0, 0, 0}` bricks.
  [[nodiscard]] std::vector<Layout> split(const Index3& size, const Index3& pieces) const;

  /// Collective. A JSON object of devices, peer access, MPI's abilities, cores, settings and warnings. It
  /// tests the links between the context's GPUs, and so opens them all, which making a context does not.
  [[nodiscard]] std::string report() const;

 private:
  friend struct detail::ContextState;

  explicit Context(detail::ContextState&& state);

  std::shared_ptr<const detail::ContextState> state_;
};

}  // namespace hyfft
