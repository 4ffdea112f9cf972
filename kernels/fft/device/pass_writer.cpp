#include "kernels/fft/device/pass_writer.hpp"

#include <algorithm>

#include "kernels/device/step.hpp"
#include "kernels/fft/device/exchange.hpp"
#include "kernels/fft/device/radix_step.hpp"
#include "kernels/fft/device/tensor_copy.hpp"

namespace hyfft::fft {
namespace {

using ptx::Integer;

/// Offsets in shared memory. The buffer comes first.
struct SharedLayout {
  explicit SharedLayout(const Pass& pass)
      : twiddles(round_up(pass.buffer_bytes(), Twiddles::alignment)),
        twiddle_barrier(twiddles + (pass.design.copies_twiddles ? Twiddles::count_bytes(pass) : 0)),
        copy_barrier(twiddle_barrier + (pass.design.copies_twiddles ? ptx::ByteBarrier::bytes : 0)),
        exchange_barriers(copy_barrier + (pass.design.box_width > 0 ? ptx::ByteBarrier::bytes : 0)),
        sums(exchange_barriers + (pass.design.cluster_blocks > 1 ? Exchange::barrier_bytes : 0)),
        end(sums + (pass.problem.sums() ? Solve::count_shared_bytes(pass.design.threads) : 0)) {}

  Index twiddles;
  Index twiddle_barrier;
  Index copy_barrier;
  Index exchange_barriers;
  Index sums;
  Index end;
};

/// One of the butterflies that a thread does in a phase.
struct Round {
  Butterfly butterfly;
  std::function<Values()> take_values{};
  Multiplying multiply{};
};

class PassWriter {
 public:
  PassWriter(const Pass& pass, const PassContext& context, ptx::Tables& tables)
      : pass_(pass),
        context_(context),
        phases_(pass.list_phases()),
        layout_(pass),
        map_(pass, context.block),
        twiddles_(pass, map_, tables, ptx::shared_at(layout_.twiddles)),
        twiddle_barrier_(ptx::shared_at(layout_.twiddle_barrier)),
        ends_(pass, context.places, twiddles_, tables),
        exchange_(pass, map_, ptx::shared_at(0), ptx::shared_at(layout_.exchange_barriers)),
        tensor_copy_(pass, map_, ptx::shared_at(0), ptx::shared_at(layout_.copy_barrier)) {}

  void write() {
    prepare_barriers();
    const std::vector<Multiplier> multipliers = ends_.list_multipliers();
    for (auto next = multipliers.begin(); const Phase& phase : phases_) {
      std::vector<Round> rounds = list_rounds(phase);
      if (phase.loads) ptx::await_earlier_kernel();
      if (phase.turns) start_multiplying(phase, *next++, rounds);
      start_reading(phase, rounds);
      if (phase.loads && pass_.design.copies_twiddles) twiddle_barrier_.await();
      for (const Round& round : rounds) finish(phase, round, &round == rounds.data());
      if (phase.loads && pass_.design.prefetches) prefetch_next_tile();
    }
    if (const std::optional<Solve>& solve = ends_.solve(); solve && pass_.problem.sums())
      solve->store_sums(context_.thread, context_.block, ptx::shared_at(layout_.sums));
  }

 private:
  [[nodiscard]] bool copies(const Phase& phase) const { return phase.loads && pass_.design.box_width > 0; }

  void prepare_barriers() const {
    const bool has_copies = copies(phases_[0]) || pass_.design.copies_twiddles;
    if (!has_copies && pass_.design.cluster_blocks == 1) return;
    when(context_.thread == 0, [&] {
      if (pass_.design.copies_twiddles) twiddles_.start_copying(twiddle_barrier_);
      if (copies(phases_[0])) tensor_copy_.prepare();
      for (const Phase& phase : phases_) {
        if (phase.receives) exchange_.prepare(phase);
      }
    });
    if (has_copies) ptx::synchronize_block();
  }

  [[nodiscard]] std::vector<Round> list_rounds(const Phase& phase) const {
    std::vector<Round> rounds;
    for (int first = 0; first < pass_.design.count_butterflies(phase.step); first += pass_.design.threads)
      rounds.push_back({map_.locate(phase, context_.thread + first)});
    return rounds;
  }

  // This comes before the wait for the values, which hides the time of its loads.
  void start_multiplying(const Phase& phase, const Multiplier& multiplier, std::vector<Round>& rounds) const {
    for (Round& round : rounds) {
      when(round.butterfly.is_needed, [&] {
        round.multiply = multiplier(map_.list_points(round.butterfly, phase.step, phase.middle()));
      });
    }
  }

  void start_reading(const Phase& phase, std::vector<Round>& rounds) const {
    if (copies(phase)) {
      std::vector<Butterfly> butterflies(rounds.size());
      std::ranges::transform(rounds, butterflies.begin(), &Round::butterfly);
      tensor_copy_.copy(context_.thread, butterflies, ends_.loader());
    } else if (!phase.loads) {
      exchange_.await(phase);
      if (&phase == &phases_[1]) context_.after_loading();
    }
    for (Round& round : rounds) {
      if (phase.loads || pass_.changes_layout(phase)) {
        when(round.butterfly.is_needed, [&] { round.take_values = read_now(phase, round.butterfly); });
      } else {
        round.take_values = [this, &phase, &round] { return exchange_.read(phase, round.butterfly); };
      }
    }
    if (phase.sends) {
      ptx::arrive_in_cluster(copies(phase) || !phase.loads);
    } else if (pass_.changes_layout(phase)) {
      ptx::synchronize_block();
    }
  }

  [[nodiscard]] std::function<Values()> read_now(const Phase& phase, const Butterfly& butterfly) const {
    if (copies(phase)) return [values = tensor_copy_.read(butterfly)] { return values; };
    if (!phase.loads) return [values = exchange_.read(phase, butterfly)] { return values; };
    const Loader loader = ends_.loader();
    std::vector<Loading> loads;
    for (const Point& point : map_.list_points(butterfly, phase.step, phase.start))
      loads.push_back(loader(point));
    return [loads] {
      Values values;
      for (const Loading& load : loads) values.push_back(load());
      return values;
    };
  }

  void finish(const Phase& phase, const Round& round, bool is_first) const {
    constexpr int most_points_with_kept_twiddles = 8;
    if (is_first || pass_.design.count_points(phase.step, Side::frequencies) > most_points_with_kept_twiddles)
      ptx::Function::current().forget_loads();
    const bool awaits_cluster = phase.sends && is_first;
    when(round.butterfly.is_needed, [&] {
      Values values =
          transform(pass_, twiddles_, phase.step, phase.start, round.butterfly, round.take_values());
      if (phase.turns) {
        round.multiply(values);
        values = transform(pass_, twiddles_, phase.step, phase.middle(), round.butterfly, values);
      }
      if (awaits_cluster) ptx::await_cluster();
      if (phase.stores) {
        store(map_.list_points(round.butterfly, phase.step, phase.end()), values);
      } else {
        exchange_.write(phase, *std::next(&phase), round.butterfly, values);
      }
    });
    if (awaits_cluster) when(!round.butterfly.is_needed, ptx::await_cluster);
  }

  void store(const std::vector<Point>& points, const Values& values) const {
    const Storer storer = ends_.storer();
    for (std::size_t i = 0; i < points.size(); ++i) storer(points[i], values[i]);
  }

  // Each thread takes the first point of a cache line.
  void prefetch_next_tile() const {
    const auto& [problem, design] = pass_;
    const Phase& phase = phases_[0];
    const Index per_line = line_bytes / problem.element_bytes(source);
    const Index lines = divide_up(design.count_butterflies(phase.step), per_line);
    const Index count = lines * design.count_points(phase.step, phase.start);
    const Index blocks = pass_.count_tiles() * design.cluster_blocks;
    const Integer block = context_.block + context_.blocks_ahead;
    when(block < blocks, [&] {
      const TileMap next(pass_, block.within(0, blocks - 1));
      const Loader prefetcher = ends_.prefetcher();
      for (Index first = 0; first < count; first += design.threads) {
        const Integer line = context_.thread + first;
        const Butterfly butterfly = next.locate(phase, line % lines * per_line);
        when(butterfly.is_needed & (line < count), [&] {
          const Integer point = line.within(0, count - 1) / lines;
          prefetcher(next.point_at(next.digits_of(butterfly, phase.step, phase.start, point), phase.start));
        });
      }
    });
  }

  const Pass& pass_;
  const PassContext& context_;
  Phases phases_;
  SharedLayout layout_;
  TileMap map_;
  Twiddles twiddles_;
  ptx::ByteBarrier twiddle_barrier_;
  Ends ends_;
  Exchange exchange_;
  TensorCopy tensor_copy_;
};

}  // namespace

Index count_shared_bytes(const Pass& pass) { return SharedLayout(pass).end; }

void write_pass(const Pass& pass, const PassContext& context, ptx::Tables& tables) {
  PassWriter(pass, context, tables).write();
}

}  // namespace hyfft::fft
