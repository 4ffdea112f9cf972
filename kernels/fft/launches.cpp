#include "kernels/fft/launches.hpp"

#include <algorithm>
#include <utility>

namespace hyfft::fft {
namespace {

constexpr Index table_alignment = 256;

// The second pass follows by half as many planes again as the GPU works on at one time, so that it seldom
// waits. The ring has room for those too, so that the first pass seldom does. But all of it must stay in the
// cache.
Relay make_relay(const Trip& trip, Index resident_blocks, const Hardware& hardware) {
  const Index planes = trip.errands[0].loops.back().extent;
  const std::array tiles{trip.designs[0].tiles / planes, trip.designs[1].tiles / planes};
  const Index wanted = 5 * resident_blocks / (2 * (tiles[0] + tiles[1])) + 2;
  const Index slots =
      std::clamp<Index>(std::min(wanted, hardware.cache_bytes / 2 / trip.slot_bytes), 2, planes);
  const Index lag = slots * 5 / 8;
  return {Divisor::of(tiles[0] + tiles[1]),
          Divisor::of(slots),
          {static_cast<unsigned>(tiles[0]), static_cast<unsigned>(tiles[1])},
          static_cast<unsigned>(planes),
          static_cast<unsigned>(lag),
          trip.slot_bytes};
}

void choose_hints(Trip& trip, bool is_last, Index scratch_bytes, const Hardware& hardware) {
  Recipe& first = trip.designs.front().recipe;
  Recipe& last = trip.designs.back().recipe;
  const bool is_relay = trip.designs.size() > 1;
  const Index bytes = trip.errands[0].bytes();
  if (bytes < hardware.cache_bytes / 4) return;

  // What no pass reads again makes way for a ring, or for an array of which the cache can keep a good share.
  const bool nearly_fits =
      2 * bytes + scratch_bytes > 4 * hardware.cache_bytes / 5 && bytes < 3 * hardware.cache_bytes / 2;
  const bool is_final = is_last && last.accesses[target].cut_axes == 0;
  first.accesses[source].is_streamed = is_relay || nearly_fits ? 1 : 0;
  last.accesses[target].is_streamed = is_relay || (nearly_fits && is_final) ? 1 : 0;

  // Few blocks cannot hide each other's loads. But short runs would prefetch too much.
  const bool are_few = first.blocks_per_multiprocessor <= (is_relay || first.lane_span == 0 ? 1 : 2);
  const bool has_long_runs =
      first.accesses[source].cut_axes == 0 && first.lengths[0] * 2 * first.real_bytes >= 128;
  const bool skips_modes = first.flow == reversed && std::ranges::any_of(first.gaps, &Gap::length);
  const bool loads_its_tile =
      first.wave == none && !skips_modes && (first.is_real == 0 || first.lane_span != 0);
  first.prefetches = are_few && has_long_runs && loads_its_tile && first.flow != there_and_back ? 1 : 0;
}

const Trip* find_summing(const Route& route) {
  const auto found = std::ranges::find_if(
      route.trips, [](const Trip& trip) { return trip.errands[0].recipe.solve.sums != 0; });
  return found == route.trips.end() ? nullptr : &*found;
}

/// It lies on the device, so only its members' addresses may be taken.
const pme::Geometry& geometry_for(const Trip& trip, const Operands& operands) {
  return operands.cell.as<const pme::ReciprocalCell>()->by_line_axis[trip.errands[0].line_axis];
}

}  // namespace

Launches::Launches(Route route, const Hardware& hardware)
    : route_(std::move(route)), moments_(route_.scratch_bytes) {
  if (const Trip* turn = find_summing(route_))
    route_.scratch_bytes +=
        divide_up(turn->designs[0].tiles * Index{sizeof(pme::Moments)}, table_alignment) * table_alignment;
  scratch_bytes_ = route_.scratch_bytes;
  for (std::size_t side = 0; side < cell_tables_.size(); ++side) {
    std::ranges::transform(route_.cells[side].tables, cell_tables_[side].begin(),
                           [&](const auto& table) { return add_constants(table.data(), table.size()); });
  }
  for (Trip& trip : route_.trips) {
    choose_hints(trip, &trip == &route_.trips.back(), route_.scratch_bytes, hardware);
    add(trip, hardware);
  }
}

void Launches::add(const Trip& trip, const Hardware& hardware) {
  const std::vector<Design>& designs = trip.designs;
  const Index resident_blocks = Index{hardware.multiprocessors} * designs[0].recipe.blocks_per_multiprocessor;
  Launch& launch = launches_.emplace_back(Launch{{}, static_cast<unsigned>(designs[0].tiles)});
  Binding& binding = bindings_.emplace_back();
  for (std::size_t i = 0; i < designs.size(); ++i) {
    Pass pass = make_pass(trip.errands[i], designs[i]);
    if (pass.recipe.solve.is_on != 0) add_modes(pass, trip.errands[i].line_axis);
    launch.recipes.push_back(pass.recipe);
    launch.shared_bytes =
        std::max(launch.shared_bytes, pass.recipe.shared_elements * 2 * pass.recipe.real_bytes);
    Arguments& arguments = binding.arguments[i] = pass.arguments;
    arguments.tiles_ahead = static_cast<unsigned>(resident_blocks / std::ssize(designs));
    arguments.scale = Number::of(route_.scale);
    if (const auto [length, first] = route_.twist; length != 0)
      arguments.twist = {static_cast<unsigned>(length), static_cast<unsigned>(first),
                         Number::of(2 / static_cast<double>(length))};
    const std::vector<std::complex<float>> singles(pass.twiddles.begin(), pass.twiddles.end());
    binding.twiddles[i] = add_constants(
        pass.recipe.real_bytes == 4 ? static_cast<const void*>(singles.data()) : pass.twiddles.data(),
        singles.size() * 2 * pass.recipe.real_bytes);
  }
  if (designs.size() == 1) return;
  const Relay& relay = binding.relay = make_relay(trip, resident_blocks, hardware);
  launch.blocks = (relay.planes + relay.lag) * relay.period.value;
  launch.shared_bytes = std::max(launch.shared_bytes, int{sizeof(unsigned)});  // for the ticket
  launch.count_bytes = (2 * Index{relay.planes} + 1) * Index{sizeof(unsigned)};
  scratch_bytes_ = std::max<Index>(
      scratch_bytes_, route_.scratch_bytes + relay.slots.value * relay.slot_bytes + launch.count_bytes);
}

void Launches::add_modes(Pass& pass, int line_axis) const {
  for (int table = 0; const int axis : {line_axis, 1 - line_axis, 2}) {
    pass.arguments.solve.tables[table++] = static_cast<unsigned>(pass.twiddles.size());
    std::ranges::copy(pme::list_modes(route_.solve.influence, axis, route_.solve.modes.extent(axis)),
                      std::back_inserter(pass.twiddles));
  }
}

Index Launches::add_constants(const void* data, std::size_t bytes) {
  const Index offset = divide_up(std::ssize(constants_), table_alignment) * table_alignment;
  constants_.resize(offset + bytes);
  std::copy_n(static_cast<const std::byte*>(data), bytes, constants_.begin() + offset);
  return offset;
}

void Launches::bind(std::size_t launch, const Operands& operands, const std::byte* constants,
                    AllParameters& parameters) const {
  const Trip& trip = route_.trips[launch];
  const Binding& binding = bindings_[launch];
  const std::size_t last = trip.errands.size() - 1;
  for (std::size_t i = 0; i <= last; ++i) {
    parameters.passes[i] = binding.arguments[i];
    parameters.passes[i].twiddles = constants + binding.twiddles[i];
  }
  const unsigned cells =
      bind_array(trip.from, operands, constants, 0, parameters.passes[0].views[source], parameters.cells);
  bind_array(trip.to, operands, constants, cells, parameters.passes[last].views[target], parameters.cells);
  if (trip.table) parameters.passes[0].views[multiplier].start = operands.loads[*trip.table].as<char>();
  if (trip.errands[0].recipe.solve.is_on != 0) {
    Solving& solve = parameters.passes[0].solve;
    const pme::Geometry& geometry = geometry_for(trip, operands);
    solve.lattice = &geometry.in_double;
    if (trip.errands[0].recipe.real_bytes == sizeof(float)) solve.lattice = &geometry.in_single;
    solve.of_blocks = (operands.scratch + moments_).as<pme::Moments>();
  }
  if (last == 0) return;
  const Address ring = operands.scratch + route_.scratch_bytes;
  parameters.passes[0].views[target].start = parameters.passes[1].views[source].start = ring.as<char>();
  parameters.relay = binding.relay;
  parameters.relay.counts = (ring + binding.relay.slots.value * binding.relay.slot_bytes).as<unsigned>();
}

std::optional<pme::Tally> Launches::tally(const Operands& operands) const {
  const Trip* turn = find_summing(route_);
  if (turn == nullptr) return std::nullopt;
  return pme::Tally{(operands.scratch + moments_).as<pme::Moments>(),
                    static_cast<unsigned>(turn->designs[0].tiles), &geometry_for(*turn, operands).frame};
}

// Returns how many cells it has filled in.
unsigned Launches::bind_array(Home home, const Operands& operands, const std::byte* constants,
                              unsigned first_cell, View& view, Cell* cells) const {
  if (home.kind == Home::Kind::scratch) {
    view.start = (operands.scratch + home.index).as<char>();
    return 0;
  }
  const std::vector<Address>& pieces = home.kind == Home::Kind::load ? operands.loads : operands.stores;
  const auto side = static_cast<std::size_t>(home.kind);
  view.start = pieces[home.index].as<char>();
  if (route_.cells[side].cut_axes == 0) return 0;
  view.first_cell = first_cell;
  for (int axis = 0; axis < max_spans; ++axis)
    view.cell_tables[axis] = reinterpret_cast<const unsigned char*>(constants + cell_tables_[side][axis]);
  for (const Cells::Entry& entry : route_.cells[side].list) {
    cells[first_cell] = entry.cell;
    cells[first_cell++].origin = (pieces[home.index + entry.piece] + entry.origin).as<char>();
  }
  return static_cast<unsigned>(route_.cells[side].list.size());
}

}  // namespace hyfft::fft
