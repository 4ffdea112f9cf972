#include "bindings/cufft/distributed_plan.hpp"

#include <algorithm>

#include "bindings/cufft/messages.hpp"

namespace hyfft::cufft {
namespace {

// The first ranks have one plane more than the others.
Box slab_of(const Index3& size, int axis, Index rank, Index ranks) {
  const auto start = [&](Index of) { return of * (size[axis] / ranks) + std::min(of, size[axis] % ranks); };
  Box slab{{}, size};
  slab.lower[axis] = start(rank);
  slab.upper[axis] = start(rank + 1);
  return slab;
}

Index span_of(const Layout& layout) {
  const Index3& upper = layout.box.upper;
  return layout.box.volume() == 0 ? 0 : layout.offset({upper[0] - 1, upper[1] - 1, upper[2] - 1}) + 1;
}

}  // namespace

void DistributedPlan::require_unmade() const {
  if (type_) throw Refusal(CUFFT_INVALID_PLAN, "the plan is already made; create another");
}

const Type& DistributedPlan::type() const {
  if (!type_) throw Refusal(CUFFT_INVALID_PLAN, "the plan is not made yet; call cufftMakePlan3d first");
  return *type_;
}

void DistributedPlan::attach(MPI_Comm communicator) {
  require_unmade();
  communicator_ = communicator;
}

void DistributedPlan::set_boxes(int rank, const Layout& input, const Layout& output) {
  require_unmade();
  boxes_ = {input, output};
  boxes_rank_ = rank;
}

void DistributedPlan::set_default_formats(cufftXtSubFormat forward, cufftXtSubFormat inverse) {
  if (forward == inverse)
    throw Refusal(CUFFT_INVALID_VALUE, "the formats of the forward and the inverse input must differ");
  default_formats_ = {forward, inverse};
}

void DistributedPlan::make(const Shape& shape, std::size_t* work_bytes) {
  require_unmade();
  if (!communicator_)
    throw Refusal(CUFFT_INVALID_PLAN, "the plan has no communicator; call cufftMpAttachComm first");
  if (shape.rank == 1 || shape.batch != 1 || shape.input.extents || shape.output.extents) {
    throw Refusal(CUFFT_NOT_IMPLEMENTED,
                  "hyfft's cuFFTMp has no 1-D plans, batches or advanced layouts; call cufftMakePlan2d or "
                  "cufftMakePlan3d");
  }
  const std::optional type = Type::of(shape.type);
  if (!type) throw Refusal(CUFFT_INVALID_TYPE, "hyfft's cuFFTMp has only the six types of cufftType");
  if (std::ranges::min(shape.lengths) < 1)
    throw Refusal(CUFFT_INVALID_SIZE, "a plan needs 2 or 3 axes, each with at least 1 point");
  if (boxes_ && boxes_rank_ != shape.rank)
    throw Refusal(CUFFT_INVALID_VALUE, "the plan has {} axes, but its boxes have {}", shape.rank,
                  boxes_rank_);

  const Context& context = context_.emplace(*communicator_, std::vector{current_device()});
  shape_ = shape;
  type_ = type;
  try {
    transform(0, true);  // the usual one. It checks the boxes, so it is made at once
  } catch (...) {
    type_.reset();
    throw;
  }
  if (work_bytes != nullptr) *work_bytes = 0;
  if (context.rank() == 0)
    log_info(fmt::format("took cuFFTMp's {} on {} ranks", describe(shape), context.ranks()));
}

std::array<cufftXtSubFormat, 2> DistributedPlan::formats() const {
  if (boxes_) return {CUFFT_XT_FORMAT_DISTRIBUTED_INPUT, CUFFT_XT_FORMAT_DISTRIBUTED_OUTPUT};
  return {CUFFT_XT_FORMAT_INPLACE, CUFFT_XT_FORMAT_INPLACE_SHUFFLED};
}

int DistributedPlan::distribution_of(int format) const {
  for (const int distribution : {0, 1}) {
    if (formats()[distribution] == format) return distribution;
  }
  throw Refusal(CUFFT_INVALID_VALUE, "the format is {}, but a plan {} cufftXtSetDistribution takes {}",
                format, boxes_ ? "with" : "without",
                boxes_ ? "CUFFT_XT_FORMAT_DISTRIBUTED_INPUT or _OUTPUT"
                       : "CUFFT_XT_FORMAT_INPLACE or CUFFT_XT_FORMAT_INPLACE_SHUFFLED");
}

// The caller's second box is the complex one, and the second slabs of a 2-D grid cut its real rows.
bool DistributedPlan::can_hold_field(int distribution) const {
  return distribution == 0 || !type().is_real() || (!boxes_ && shape_.rank == 3);
}

Layout DistributedPlan::layout(int distribution, bool is_field) const {
  if (boxes_) return {(*boxes_)[distribution].box, device(), (*boxes_)[distribution].strides};
  const Index3 size = is_field ? size_of(shape_.lengths) : type().spectrum_size(size_of(shape_.lengths));
  const Box slab =
      slab_of(size, 3 - shape_.rank + distribution, context_.value().rank(), context_.value().ranks());
  return {slab, device(), strides_of(is_field ? type().padded(slab.extents()) : slab.extents())};
}

Transform& DistributedPlan::transform(int field_distribution, bool in_place) {
  if (const auto found = transforms_.find({field_distribution, in_place}); found != transforms_.end())
    return found->second;
  const Problem problem{.size = size_of(shape_.lengths),
                        .field = {layout(field_distribution, true)},
                        .spectrum = {layout(1 - field_distribution, false)},
                        .in_place = in_place};
  return transforms_.try_emplace({field_distribution, in_place}, context_.value(), type(), problem)
      .first->second;
}

bool DistributedPlan::execute(const Call& call, const PlanSettings& settings) {
  if (!default_formats_) {
    throw Refusal(
        CUFFT_INVALID_PLAN,
        "a distributed plan takes descriptors; for plain pointers, call cufftXtSetSubformatDefault");
  }
  const bool is_inverse = type().direction(call.sign) == Direction::backward;
  execute(call, (*default_formats_)[is_inverse ? 1 : 0], settings.stream);
  return true;
}

cufftXtSubFormat DistributedPlan::execute(const Call& call, int format, Stream stream) {
  if (call.type.value_or(type().code) != type().code)
    throw Refusal(CUFFT_INVALID_TYPE, "the plan is {}, but the call is of another type", type().name);
  const std::optional direction = type().direction(call.sign);
  if (!direction)
    throw Refusal(CUFFT_INVALID_VALUE, "the direction is {}; use CUFFT_FORWARD or CUFFT_INVERSE", call.sign);
  const int input = distribution_of(format);
  const int field = direction == Direction::forward ? input : 1 - input;
  if (!can_hold_field(field)) {
    throw Refusal(CUFFT_INVALID_VALUE, "the input has the format {}, but that of this {} plan must be {}",
                  format, type().name, static_cast<int>(formats()[1 - input]));
  }
  transform(field, call.input == call.output).run(*direction, call.input, call.output, stream);
  return formats()[1 - input];
}

Device DistributedPlan::device() const { return context_.value().devices().front(); }

// A slab of padded real rows is taken for its modes, which cover it.
Index DistributedPlan::bytes(int format) const {
  const int distribution = distribution_of(format);
  const bool is_field = boxes_ && distribution == 0;
  const Index element_bytes = is_field ? type().field_bytes() : type().complex_bytes();
  return span_of(layout(distribution, is_field)) * element_bytes;
}

Index DistributedPlan::capacity() const {
  Index most = 0;
  for (const int distribution : {0, 1}) {
    most = std::max(most, bytes(formats()[distribution]));
    if (!boxes_) continue;
    const Layout& given = (*boxes_)[distribution];
    const Index element_bytes = distribution == 0 ? type().field_bytes() : type().complex_bytes();
    for (int axis = 0; axis < 3; ++axis)
      most = std::max(most, given.box.extents()[axis] * given.strides[axis] * element_bytes);
  }
  return most;
}

void DistributedPlan::synchronize() const {
  for (const auto& [key, transform] : transforms_) transform.synchronize();
}

}  // namespace hyfft::cufft
