#include "framework/planner/planner.hpp"

#include <deque>
#include <utility>

#include "framework/planner/builder.hpp"
#include "framework/planner/exchange.hpp"
#include "framework/planner/tiles.hpp"

namespace hyfft::planner {
namespace {

/// The chunks of one exchange that have departed and not yet arrived. With a stage missing, it does nothing.
class Conveyor {
 public:
  Conveyor(Builder& builder, Tiles* from, Tiles* to, double scale)
      : builder_(builder), from_(from), to_(to), scale_(scale) {}

  void depart_until(int chunks) {
    if (from_ == nullptr || to_ == nullptr) return;
    for (; departed_ < chunks; ++departed_) {
      under_way_.emplace_back(builder_, *from_, *to_, departed_, from_->index() == 0 ? scale_ : 1).depart();
    }
  }

  void arrive_until(int chunks) {
    for (; !under_way_.empty() && departed_ - std::ssize(under_way_) < chunks; under_way_.pop_front()) {
      under_way_.front().arrive();
    }
  }

 private:
  Builder& builder_;
  Tiles* from_;
  Tiles* to_;
  double scale_;
  int departed_ = 0;
  std::deque<Exchange> under_way_;
};

// Chunks are called for ahead of the one being transformed, and waited for only when their memory is needed
// again. So a part's steps can be enqueued in order, and still the links stay busy.
void add_pipeline(Tiles& stage, Conveyor incoming, Conveyor outgoing) {
  const int chunks = stage.stage().chunks;
  for (int chunk = 0; chunk < chunks; ++chunk) {
    incoming.depart_until(std::min(chunk + chunks_in_flight, chunks));
    incoming.arrive_until(chunk + 1);
    stage.transform(chunk);
    outgoing.arrive_until(chunk + 1 - chunks_in_flight);
    outgoing.depart_until(chunk + 1);
  }
  outgoing.arrive_until(chunks);
}

void add_callers_arrays(Builder& builder, const Itinerary& itinerary,
                        const std::vector<Coordinates>& input_strides,
                        const std::vector<Coordinates>& output_strides) {
  const Spread& input = itinerary.stages.front().before;
  const Spread& output = itinerary.stages.back().after;
  for (int part = 0; part < builder.rank().parts(); ++part) {
    const Block& from = input.boxes[builder.first_part() + part];
    const Block& to = output.boxes[builder.first_part() + part];
    const int written = builder.add_buffer(part, Buffer::Kind::output);
    const int read =
        itinerary.in_place && !to.empty() ? written : builder.add_buffer(part, Buffer::Kind::input);
    builder.schedule().inputs.push_back(
        builder.add_array({read, 0, input.element, from, input_strides[part]}));
    builder.schedule().outputs.push_back(
        builder.add_array({written, 0, output.element, to, output_strides[part]}));
  }
}

}  // namespace

Schedule make_schedule(const Itinerary& itinerary, const Machine& machine, const Rank& rank,
                       const std::vector<Coordinates>& input_strides,
                       const std::vector<Coordinates>& output_strides) {
  Builder builder(machine, rank);
  add_callers_arrays(builder, itinerary, input_strides, output_strides);

  std::deque<Tiles> stages;
  for (int index = 0; index < std::ssize(itinerary.stages); ++index)
    stages.emplace_back(builder, itinerary, index);
  const auto stage_at = [&](int index) {
    return index >= 0 && index < std::ssize(stages) ? &stages[index] : nullptr;
  };
  for (Tiles& stage : stages) {
    if (stage.stage().is_cut) {
      add_pipeline(stage, {builder, stage_at(stage.index() - 1), &stage, itinerary.scale},
                   {builder, &stage, stage_at(stage.index() + 1), itinerary.scale});
    } else {
      stage.transform(0);
    }
  }
  return std::move(builder.schedule());
}

}  // namespace hyfft::planner
