#include <algorithm>
#include <cmath>
#include <hyfft/field.hpp>
#include <utility>

#include "base/fail.hpp"
#include "comm/bootstrap/agreement.hpp"
#include "comm/bootstrap/deferred_free.hpp"
#include "comm/bootstrap/leak.hpp"
#include "comm/topology/memory_check.hpp"
#include "framework/setup/field_state.hpp"
#include "framework/setup/layouts.hpp"
#include "kernels/cuda/gpu_memory.hpp"
#include "kernels/host/host_part.hpp"

namespace hyfft::detail {
namespace {

/// Towards the field or away from it.
enum class Way { in, out };

using hyfft::nest_of;

Nest nest_of(const Layout& load, const Layout& store, Index batch) {
  return nest_of(planner::block_of(load.box, batch), planner::strides_of(load), planner::strides_of(store));
}

Index bytes_of(const Box& box, const LocalArrays& arrays) {
  return box.volume() * arrays.batch * size_of(arrays.element);
}

Operands operands_for(Way way, Address outer, Address inner) {
  return way == Way::in ? Operands{{outer}, {inner}} : Operands{{inner}, {outer}};
}

CopyShape copy_for(Way way, const LocalArrays& arrays, const Layout& outer, const Layout& inner) {
  return {arrays.element,
          1,
          {way == Way::in ? nest_of(outer, inner, arrays.batch) : nest_of(inner, outer, arrays.batch)}};
}

const Layout& layout_at(const FieldState& field, std::size_t array) {
  if (array >= field.arrays.layouts.size())
    fail("there is no array {}: this rank has {}", array, field.arrays.layouts.size());
  return field.arrays.layouts[array];
}

// A field's calls are ordered after the caller's work on stream 0, and each CUDA context has its own stream
// 0.
const Part& part_on_stream_0(const FieldState& field, std::size_t array) {
  const Part& part = *field.resources->parts[field.arrays.parts[array]];
  if (has_gpus(field.resources->parts)) require_uninherited_cuda();
  if (!part.can_follow(nullptr)) {
    fail(
        "another CUDA context is current on {} than the one that this field was made in; make that one "
        "current",
        name_of(part.device()));
  }
  return part;
}

// Copies between one array and its box in host memory. A strided array goes through a dense copy on its
// device.
void move_box(const FieldState& field, std::size_t array, Way way, const void* box) {
  const Layout& layout = layout_at(field, array);
  const Index bytes = bytes_of(layout.box, field.arrays);
  if (bytes == 0) return;
  if (box == nullptr) fail("the host pointer for array {} is null", array);
  const Part& part = part_on_stream_0(field, array);
  const Part::Scope scope(part);
  const Address host{static_cast<std::byte*>(const_cast<void*>(box))};
  const Address own = field.memory[part.number()]->address();
  const std::unique_ptr<Kernel> transfer = part.make_transfer(bytes);

  const CopyShape shape = copy_for(way, field.arrays, {layout.box}, layout);
  if (std::ranges::all_of(shape.boxes[0], [](const Loop& loop) {
        return loop.extent == 1 || loop.load_stride == loop.store_stride;
      })) {
    run_once(*transfer, operands_for(way, host, own));
    return;
  }
  const std::unique_ptr<Allocation> dense = part.allocate(bytes, Memory::device);
  if (way == Way::in) run_once(*transfer, operands_for(way, host, dense->address()));
  run_once(*part.make_copy(shape), operands_for(way, dense->address(), own));
  if (way == Way::out) run_once(*transfer, operands_for(way, host, dense->address()));
}

/// Moves the whole grid between one rank's host memory and all ranks' arrays, box by box.
class GridMover {
 public:
  GridMover(const FieldState& field, Way way, const void* grid, int root)
      : field_(field),
        communicator_(field.resources->communicator),
        way_(way),
        root_(root),
        grid_{static_cast<std::byte*>(const_cast<void*>(grid))} {}

  /// Collective, within `agree`.
  void run() {
    require_agreement(communicator_, {{"the root", fmt::to_string(root_)}});
    if (root_ < 0 || root_ >= communicator_.size())
      fail("the root is {}, but the ranks are 0 to {}", root_, communicator_.size() - 1);
    const std::vector<std::vector<Layout>> layouts = communicator_.gather_lists(field_.arrays.layouts);
    prepare(layouts);
    communicator_.agree_on_errors();
    for (int rank = 0; rank < communicator_.size(); ++rank) {
      if (rank != communicator_.rank() && !is_root()) continue;
      for (std::size_t array = 0; array < layouts[rank].size(); ++array)
        move(rank, array, layouts[rank][array].box);
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  [[nodiscard]] bool is_root() const { return communicator_.rank() == root_; }

  void prepare(const std::vector<std::vector<Layout>>& layouts) {
    if (is_root() && grid_.pointer == nullptr) fail("the root's pointer to the whole grid is null");
    if (is_root() && cuda::is_gpu_memory(grid_.pointer))
      fail("the root's whole grid is in a GPU's memory, but must be in the host's");
    Index largest = 0;
    for (int rank = 0; rank < communicator_.size(); ++rank) {
      if (rank != communicator_.rank() && !is_root()) continue;
      for (const Layout& layout : layouts[rank])
        largest = std::max(largest, bytes_of(layout.box, field_.arrays));
    }
    require_room_for_all(communicator_, {{host_.front().get(), Memory::device, largest}});
    const Part::Scope scope(*host_.front());
    if (largest > 0) buffer_ = host_.front()->allocate(largest, Memory::device);
  }

  void move(int rank, std::size_t array, const Box& box) {
    if (box.volume() == 0) return;
    const bool is_mine = rank == communicator_.rank();
    const auto copy_with_array = [&] { move_box(field_, array, way_, buffer_->address().pointer); };
    if (is_root() && way_ == Way::in) attempt([&] { copy_with_grid(box); });
    if (is_mine && way_ == Way::out) attempt(copy_with_array);
    if (rank != root_)
      pass(bytes_of(box, field_.arrays), way_ == Way::in ? root_ : rank, way_ == Way::in ? rank : root_);
    if (is_mine && way_ == Way::in) attempt(copy_with_array);
    if (is_root() && way_ == Way::out) attempt([&] { copy_with_grid(box); });
  }

  // A rank that fails still takes part in the messages, so that no other waits for it.
  template <class Work>
  void attempt(const Work& work) {
    try {
      if (!failure_) work();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  void pass(Index bytes, int from, int to) {
    try {
      communicator_.pass({buffer_->address().pointer, static_cast<std::size_t>(bytes)}, from, to);
    } catch (...) {
      leak(buffer_);
      throw;
    }
  }

  void copy_with_grid(const Box& box) {
    const Layout whole{{{}, field_.arrays.size}};
    const Layout in_grid = with_strides({box}, planner::strides_of(whole));
    const Address corner = grid_ + whole.offset(box.lower) * size_of(field_.arrays.element);
    const Part::Scope scope(*host_.front());
    host_.front()
        ->make_copy(copy_for(way_, field_.arrays, in_grid, {box}))
        ->run(nullptr, operands_for(way_, corner, buffer_->address()));
  }

  const FieldState& field_;
  Communicator& communicator_;
  Way way_;
  int root_;
  Address grid_;
  Parts host_ = open_host_parts(1);
  std::unique_ptr<Allocation> buffer_;
  std::exception_ptr failure_;
};

// Collective.
void move_grid(const FieldState& field, Way way, const void* grid, int root) {
  field.resources->communicator.agree([&] { GridMover(field, way, grid, root).run(); });
}

double square_sum(const FieldState& field, const FieldState* other, std::size_t array) {
  const Layout& layout = field.arrays.layouts[array];
  if (layout.box.volume() == 0) return 0;
  const Part& part = part_on_stream_0(field, array);
  const Part::Scope scope(part);
  const std::unique_ptr<Allocation> sum = part.allocate(sizeof(double), Memory::pinned);
  Operands operands{.stores = {sum->address()}};
  for (const FieldState* term : {&field, other}) {
    if (term != nullptr) operands.loads.push_back({static_cast<std::byte*>(term->pointers[array]), &part});
  }
  const Nest nest =
      nest_of(layout, other == nullptr ? layout : other->arrays.layouts[array], field.arrays.batch);
  run_once(*part.make_square_sum(field.arrays.element, nest), operands);
  return *sum->address().as<double>();
}

// Collective. `other` is a side that the memory must have room for too.
void allocate(FieldState& field, const LocalArrays& other) {
  poll_deferred_frees_without_mpi();
  std::vector<MemoryRequest> requests;
  for (const auto& part : field.resources->parts) {
    const Index bytes = std::max(field.arrays.bytes_on(part->number()), other.bytes_on(part->number()));
    requests.push_back({part.get(), Memory::device, bytes});
  }
  require_room_for_all(field.resources->communicator, requests);
  for (const auto& [part, memory, bytes] : requests) {
    const Part::Scope scope(*part);
    field.memory.push_back(bytes == 0 ? nullptr : part->allocate(bytes, memory));
    if (bytes > 0) run_once(*part->make_transfer(bytes), {.stores = {field.memory.back()->address()}});
  }
}

// Collective. `provide` gives the field its memory.
template <class Provide>
Field assemble(const std::shared_ptr<PlanResources>& resources, const LocalArrays& arrays,
               const Provide& provide) {
  std::unique_ptr<FieldState> field;
  resources->communicator.agree([&] {
    field = std::make_unique<FieldState>(resources, arrays);
    provide(*field);
    for (const int part : arrays.parts)
      field->pointers.push_back(field->memory[part] ? field->memory[part]->address().pointer : nullptr);
  });
  return Field(std::move(field));
}

}  // namespace

Field make_field(const std::shared_ptr<PlanResources>& resources, const Placement& placement, Side side,
                 const FieldState* sharing) {
  return assemble(resources, placement[side], [&](FieldState& field) {
    if (sharing == nullptr) {
      allocate(field, placement[placement.task.in_place ? other(side) : side]);
    } else if (placement.task.in_place && sharing->resources == resources &&
               sharing->arrays.name == placement.field.name) {
      field.memory = sharing->memory;
      require_room_for_all(resources->communicator, {});  // for other ranks, which may not share
    } else {
      fail(
          "a spectrum can share only the memory of a field that the same in-place plan made; set "
          "Problem::in_place");
    }
  });
}

Field make_field(const std::shared_ptr<PlanResources>& resources, const LocalArrays& arrays,
                 std::optional<Element> element) {
  return assemble(resources, arrays, [&](FieldState& field) {
    field.arrays.element = element.value_or(arrays.element);
    allocate(field, field.arrays);
  });
}

Field::Field(std::unique_ptr<FieldState> state) : state_(std::move(state)) {}
Field::Field(Field&& other) noexcept = default;

Field& Field::operator=(Field&& other) noexcept {
  Field replaced(std::move(other));
  state_.swap(replaced.state_);
  return *this;
}

Field::~Field() {
  if (state_ && is_inherited(*state_->resources)) leak(state_);
}

const FieldState& Field::state() const {
  if (!state_) fail("this field was moved from");
  return *state_;
}

const std::vector<Layout>& Field::layouts() const { return state().arrays.layouts; }
const std::vector<void*>& Field::pointers() const { return state().pointers; }

void* Field::data(std::size_t array) const {
  layout_at(state(), array);
  return state().pointers[array];
}

void Field::upload(std::size_t array, const void* box) { move_box(state(), array, Way::in, box); }
void Field::download(std::size_t array, void* box) const { move_box(state(), array, Way::out, box); }
void Field::scatter_from(const void* grid, int root) { move_grid(state(), Way::in, grid, root); }
void Field::gather_to(void* grid, int root) const { move_grid(state(), Way::out, grid, root); }

double Field::distance(const Field* other) const {
  const Communicator& communicator = state().resources->communicator;
  double total = 0;
  communicator.agree([&] {
    if (other != nullptr && (!std::ranges::equal(layouts(), other->layouts(), is_same_box) ||
                             state().arrays.batch != other->state().arrays.batch)) {
      fail("the two fields have different boxes, batches or devices; make both with one plan");
    }
    double mine = 0;
    for (std::size_t array = 0; array < layouts().size(); ++array)
      mine += square_sum(state(), other == nullptr ? nullptr : &other->state(), array);
    for (const double theirs : communicator.gather_values(mine)) total += theirs;
  });
  return std::sqrt(total);
}

}  // namespace hyfft::detail
