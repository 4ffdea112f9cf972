#include "framework/planner/transfers.hpp"

#include <optional>
#include <utility>

namespace hyfft::planner {
namespace {

/// The regions [first, end) of a copy, which are contiguous on both sides.
struct TransferRow {
  Index first;
  Index end;
  Access load;  // of its first region, as is the store
  Access store;
  Index bytes = 0;
};

std::vector<TransferRow> find_rows(const Schedule& schedule, const Regions& loads, const Regions& stores) {
  std::vector<TransferRow> rows;
  for (Index i = 0; i < std::ssize(loads); ++i) {
    const bool continues = i > 0 && is_followed_by(schedule, loads[i - 1], loads[i]) &&
                           is_followed_by(schedule, stores[i - 1], stores[i]);
    if (!continues)
      rows.push_back({i, i, schedule.access(loads[i], false), schedule.access(stores[i], true)});
    ++rows.back().end;
    rows.back().bytes += schedule.bytes_of(loads[i]);
  }
  return rows;
}

// The shape of a transfer whose last row is `last`, once `next` is added. Returns nothing if that does not
// fit.
std::optional<TransferShape> with_row(const TransferShape& shape, const TransferRow& last,
                                      const TransferRow& next) {
  const TransferShape longer{.row_bytes = shape.row_bytes,
                             .rows = shape.rows + 1,
                             .load_pitch = next.load.begin - last.load.begin,
                             .store_pitch = next.store.begin - last.store.begin};
  const bool is_alike = next.bytes == last.bytes && next.load.buffer == last.load.buffer &&
                        next.store.buffer == last.store.buffer;
  const bool keeps_pitches =
      shape.rows == 1 ? longer.load_pitch >= next.bytes && longer.store_pitch >= next.bytes
                      : longer.load_pitch == shape.load_pitch && longer.store_pitch == shape.store_pitch;
  return is_alike && keeps_pitches ? std::optional(longer) : std::nullopt;
}

}  // namespace

bool is_followed_by(const Schedule& schedule, const Region& first, const Region& second) {
  const Access before = schedule.access(first, false);
  const Access after = schedule.access(second, false);
  return before.buffer == after.buffer && before.end == after.begin;
}

std::vector<Step> cut_into_transfers(const Schedule& schedule, Step copy) {
  const Regions loads = std::exchange(copy.loads, {});
  const Regions stores = std::exchange(copy.stores, {});
  copy.kind = Step::Kind::transfer;
  const std::vector<TransferRow> rows = find_rows(schedule, loads, stores);
  std::vector<Step> transfers;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const TransferRow& row = rows[i];
    const std::optional<TransferShape> longer =
        i == 0 ? std::nullopt : with_row(transfers.back().transfer, rows[i - 1], row);
    Step& step = longer ? transfers.back() : transfers.emplace_back(copy);
    step.transfer = longer.value_or(TransferShape{.row_bytes = row.bytes});
    step.loads.insert(step.loads.end(), loads.begin() + row.first, loads.begin() + row.end);
    step.stores.insert(step.stores.end(), stores.begin() + row.first, stores.begin() + row.end);
  }
  return transfers;
}

}  // namespace hyfft::planner
