#include "bindings/cufft/local_plan.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <exception>
#include <string>
#include <typeinfo>
#include <utility>

#include "bindings/cufft/messages.hpp"
#include "bindings/cufft/transform.hpp"

namespace hyfft::cufft {
namespace {

/// Why a plan is left to cuFFT, where that is no fault of anyone's.
class Obstacle : public Error {
 public:
  using Error::Error;
};

// hyfft saves a pass over three axes, but only over some pairs of axes, so these need more points to pay.
void require_gain(const Shape& shape) {
  constexpr long long longest_axis = 4000;
  constexpr long long longest_power_of_two = 8192;
  const long long fewest_points = shape.rank == 3 ? 1 << 15 : 1 << 20;
  if (shape.rank == 1) throw Obstacle("it has one axis");
  for (int axis = 3 - shape.rank; axis < 3; ++axis) {
    const long long length = shape.lengths[axis];
    const bool is_power_of_two = std::has_single_bit(static_cast<std::uint64_t>(length));
    if (length < 2 || length > (is_power_of_two ? longest_power_of_two : longest_axis))
      throw Obstacle(fmt::format("it has an axis of length {}", length));
  }
  if (is_set_to("HYFFT_KERNELS", "cufft")) throw Obstacle("HYFFT_KERNELS says so");
  if (is_set_to("HYFFT_EFFORT", "instant")) throw Obstacle("HYFFT_EFFORT is instant");
  if (Box{{}, size_of(shape.lengths)}.volume() * shape.batch < fewest_points &&
      !is_set_to("HYFFT_KERNELS", "own"))
    throw Obstacle(fmt::format("it has fewer than {} points", fewest_points));
}

/// `basic_extents` are those of the array if it has the basic layout.
Layout layout_of(const Index3& size, const Index3& basic_extents, const Embedding& embedding, Device device) {
  if (!embedding.extents)
    return {{{}, size}, device, strides_of(basic_extents), Box{{}, basic_extents}.volume()};
  if (embedding.stride < 1) throw Obstacle("its stride is not positive");
  return {{{}, size}, device, strides_of(size_of(*embedding.extents), embedding.stride), embedding.distance};
}

// cuFFT promises nothing in place unless each row of the output starts where that of the input does.
bool rows_coincide(const Layout& field, const Layout& spectrum, const Shape& shape, const Type& type) {
  const Index ratio = type.is_real() ? 2 : 1;
  return field.strides[2] == spectrum.strides[2] && (field.strides[2] == 1 || !type.is_real()) &&
         field.strides[1] == ratio * spectrum.strides[1] &&
         (shape.rank == 2 || field.strides[0] == ratio * spectrum.strides[0]) &&
         (shape.batch == 1 || field.batch_stride == ratio * spectrum.batch_stride);
}

/// `direction` says which side is the input.
Problem problem_of(const Shape& shape, const Type& type, Direction direction, bool in_place, Device device) {
  if (shape.input.extents.has_value() != shape.output.extents.has_value())
    throw Obstacle("only one of its sides has the advanced layout");
  const bool is_forward = direction == Direction::forward;
  const Index3 size = size_of(shape.lengths);
  const Index3 modes = type.spectrum_size(size);
  const Layout field =
      layout_of(size, in_place ? type.padded(size) : size, is_forward ? shape.input : shape.output, device);
  const Layout spectrum = layout_of(modes, modes, is_forward ? shape.output : shape.input, device);
  if (in_place && !rows_coincide(field, spectrum, shape, type))
    throw Obstacle("the rows of its input and its output do not coincide");
  // cuFFT's C2R overwrites its input. Its R2C does not, and nor do hyfft's kernels, which work only in
  // complex arrays. But without that permission, an R2C plan would hold scratch for an inverse that is never
  // called.
  return {.size = size,
          .field = {field},
          .spectrum = {spectrum},
          .in_place = in_place,
          .overwrite_input = type.is_real(),
          .batch = shape.batch};
}

/// Scratch that hyfft allocates, beside cuFFT's work area. A program that caches thousands of plans does not
/// expect each to hold memory, so all of them together may take only a share of a GPU's.
class ScratchAllowance {
 public:
  explicit ScratchAllowance(Index bytes, Device device) : bytes_(bytes) {
    constexpr Index share = 16;
    cudaDeviceProp gpu{};
    cudaGetDeviceProperties(&gpu, device.ordinal);
    if (held().fetch_add(bytes) + bytes <= static_cast<Index>(gpu.totalGlobalMem) / share) return;
    held() -= bytes;
    throw Obstacle(fmt::format("hyfft's scratch would exceed 1/{} of the GPU's memory", share));
  }
  ScratchAllowance(const ScratchAllowance&) = delete;
  ScratchAllowance& operator=(const ScratchAllowance&) = delete;
  ~ScratchAllowance() { held() -= bytes_; }

 private:
  static std::atomic<Index>& held() {
    static std::atomic<Index> bytes = 0;
    return bytes;
  }

  Index bytes_;
};

/// cuFFT learns only from a call's pointers whether it is in place, and hyfft needs a plan for each case. A
/// complex plan whose sides have different layouts also needs one for each direction.
struct Variant {
  bool is_tried = false;
  std::optional<ScratchAllowance> allowance;
  std::optional<Transform> transform;
  void* scratch = nullptr;  ///< the work area that the transform has borrowed last
};

class LocalPlan final : public Executor {
 public:
  explicit LocalPlan(cufftHandle handle) : handle_(handle) {}

  [[nodiscard]] bool is_distributed() const override { return false; }

  void make(const Shape& shape, std::size_t* work_bytes) override {
    shape_ = shape;
    work_bytes_ = work_bytes == nullptr ? 0 : static_cast<Index>(*work_bytes);
    try {
      const std::optional type = Type::of(shape.type);
      if (!type) throw Obstacle("hyfft has no kernels for its type");
      require_gain(shape);
      device_ = current_device();
      type_ = type;
    } catch (...) {
      explain_leaving("");
    }
  }

  bool execute(const Call& call, const PlanSettings& settings) override {
    if (type_ && settings.foreign_function != nullptr) {
      log_info(
          fmt::format("left {} to cuFFT, because it was given to {}", name(), settings.foreign_function));
      type_.reset();  // but a graph may still hold the variants' kernels
    }
    if (!type_ || would_cufft_refuse(*type_, call, settings)) return false;
    const Direction direction = type_->direction(call.sign).value();
    Variant& variant = find_variant(*type_, direction, call.input == call.output, settings);
    if (!variant.transform) return false;
    try {
      if (variant.transform->problem().borrows_scratch && variant.scratch != settings.work_area) {
        variant.transform->use_scratch({settings.work_area}, work_bytes_);
        variant.scratch = settings.work_area;
      }
      variant.transform->run(direction, call.input, call.output, settings.stream);
      return true;
    } catch (const Error& error) {
      if (typeid(error) != typeid(Error)) throw;  // only a plain one comes before anything is enqueued
      log_info(fmt::format("left a call of {} to cuFFT, because {}", name(), error.what()));
      return false;
    }
  }

 private:
  [[nodiscard]] std::string name() const { return fmt::format("plan {} ({})", handle_, describe(shape_)); }

  // Such calls get their error codes from cuFFT.
  [[nodiscard]] bool would_cufft_refuse(const Type& type, const Call& call,
                                        const PlanSettings& settings) const {
    const auto is_bad = [&](const void* pointer) {
      return pointer == nullptr || reinterpret_cast<Index>(pointer) % type.complex_bytes() != 0;
    };
    return call.type.value_or(type.code) != type.code || !type.direction(call.sign) || is_bad(call.input) ||
           is_bad(call.output) || (!settings.allocates && work_bytes_ > 0 && settings.work_area == nullptr);
  }

  Variant& find_variant(const Type& type, Direction direction, bool in_place, const PlanSettings& settings) {
    const bool has_one_layout = !type.is_real() && shape_.input == shape_.output;
    const Direction planned = has_one_layout ? Direction::forward : direction;
    Variant& variant = variants_[in_place ? 1 : 0][static_cast<int>(planned)];
    if (std::exchange(variant.is_tried, true)) return variant;
    const char* placement = in_place ? " in place" : " out of place";
    try {
      plan(variant, Context({device_}), type, problem_of(shape_, type, planned, in_place, device_), settings);
      log_info(fmt::format("took {}{}", name(), placement));
    } catch (...) {
      variant.transform.reset();
      variant.allowance.reset();
      explain_leaving(placement);
    }
    return variant;
  }

  void plan(Variant& variant, const Context& context, const Type& type, Problem problem,
            const PlanSettings& settings) const try {
    const Options unordered{.graph_events = false};  // nor does cuFFT order a graph's replays
    problem.borrows_scratch = true;
    const Transform& borrowing = variant.transform.emplace(context, type, problem, unordered);
    if (borrowing.describe().find("cuFFT") != std::string::npos) throw Obstacle("hyfft would call cuFFT too");
    const Index scratch_bytes = borrowing.footprint().scratch_bytes;
    if (scratch_bytes <= (settings.work_area == nullptr ? 0 : work_bytes_)) return;
    variant.allowance.emplace(scratch_bytes, device_);
    problem.borrows_scratch = false;
    // A program may give each graph a work area, and replay them together. They all share this scratch.
    const bool sets_work_areas = !settings.allocates || settings.work_area != nullptr;
    // The new transform is made first, and so shares the other's compiled kernels.
    variant.transform = Transform(context, type, problem, sets_work_areas ? Options{} : unordered);
  } catch (const Error& error) {  // such as inputs that overlap, which cuFFT allows
    throw Obstacle(error.what());
  }

  /// For the exception that is being handled.
  void explain_leaving(const char* placement) const {
    try {
      throw;
    } catch (const std::exception& error) {
      const auto log = dynamic_cast<const Obstacle*>(&error) == nullptr ? log_warning : log_info;
      log(fmt::format("left {}{} to cuFFT, because {}", name(), placement, error.what()));
    }
  }

  cufftHandle handle_;
  Shape shape_;
  std::optional<Type> type_;  // nothing once the plan is left to cuFFT
  Device device_;
  Index work_bytes_ = 0;
  std::array<std::array<Variant, 2>, 2> variants_;  // by placement, and by direction
};

}  // namespace

std::unique_ptr<Executor> make_local_plan(cufftHandle handle) { return std::make_unique<LocalPlan>(handle); }

}  // namespace hyfft::cufft
