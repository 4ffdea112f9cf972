#include "kernels/fft/device/twiddles.hpp"

#include "kernels/fft/device/parameters.hpp"

namespace hyfft::fft {
namespace {

ptx::Complex in_direction(const ptx::Complex& twiddle, Direction direction) {
  return direction == Direction::forward ? twiddle : conjugate(twiddle);
}

// Each load takes 16 bytes, which in single precision are the factors of two frequencies.
Index count_per_load(const PassProblem& problem) { return Twiddles::alignment / 2 / problem.real_bytes; }

/// Where the factors of a digit start in their table.
Index offset_of(const Pass& pass, int number) {
  Index loads = 0;
  for (int i = 0; i < number; ++i) {
    const Digit& digit = pass.design.digits[i];
    if (digit.position > 1)
      loads += divide_up(digit.extent - 1, count_per_load(pass.problem)) * digit.position;
  }
  return loads * Twiddles::alignment;
}

std::vector<std::complex<double>> list_digit_twiddles(const Pass& pass) {
  const Index at_once = count_per_load(pass.problem);
  std::vector<std::complex<double>> entries;
  for (const Digit& digit : pass.design.digits) {
    for (Index k = 1; k < digit.extent && digit.position > 1; k += at_once) {
      for (Index i = 0; i < digit.position * at_once; ++i)
        entries.push_back(
            root_of_unity((k + i % at_once) * (i / at_once), Index{digit.radix} * digit.position));
    }
  }
  return entries;
}

// The split axis's table has a row for each index along the second factor. Most tiles need only one.
Index split_row_length(const PassProblem& problem) {
  return round_up(problem.first_factor, count_per_load(problem));
}

bool needs_all_split_rows(const Pass& pass) {
  return pass.design.columns() > 1 && std::ranges::count(pass.problem.columns, rest) > 0;
}

Index count_split_bytes(const Pass& pass) {
  const PassProblem& problem = pass.problem;
  if (!problem.has_split_twiddles()) return 0;
  return (needs_all_split_rows(pass) ? problem.extents[rest] : 1) * split_row_length(problem) * 2 *
         problem.real_bytes;
}

std::vector<std::complex<double>> list_split_twiddles(const PassProblem& problem) {
  std::vector<std::complex<double>> entries;
  for (Index j = 0; j < problem.extents[rest] && problem.has_split_twiddles(); ++j) {
    for (Index k = 0; k < split_row_length(problem); ++k)
      entries.push_back(root_of_unity(j * k, problem.first_factor * problem.extents[rest]));
  }
  return entries;
}

}  // namespace

Index Twiddles::count_bytes(const Pass& pass) {
  return offset_of(pass, pass.design.digits.size()) + count_split_bytes(pass);
}

Twiddles::Twiddles(const Pass& pass, const TileMap& map, ptx::Tables& tables, const ptx::Pointer& copy)
    : pass_(pass), map_(map) {
  const PassProblem& problem = pass.problem;
  const auto place = [&](const ptx::Pointer& original, Index offset, Index bytes) -> Table {
    const ptx::Pointer in_shared{ptx::Space::shared_constant, copy.base, copy.offset + offset};
    return {original, pass.design.copies_twiddles ? in_shared : original, bytes};
  };
  digits_ = place(tables.add("digits " + pass.describe(), [&] { return list_digit_twiddles(pass); }), 0,
                  offset_of(pass, pass.design.digits.size()));
  const bool loads_twice =
      !pass.design.copies_twiddles && (problem.flow == Flow::there_and_back || problem.needs_bluestein);
  backward_digits_ = loads_twice ? tables.alias(digits_.in_use) : digits_.in_use;
  if (!problem.has_split_twiddles()) return;
  const Point corner = map.point_at(Digits(pass.design.digits.size()), Side::frequencies);
  const ptx::Integer start = (needs_all_split_rows(pass) ? 0 : corner.index[rest]) *
                             (split_row_length(problem) * 2 * problem.real_bytes);
  split_ = place(tables.add("split", [&] { return list_split_twiddles(problem); }) + start, digits_.bytes,
                 count_split_bytes(pass));
}

void Twiddles::start_copying(const ptx::ByteBarrier& barrier) const {
  barrier.expect(count_bytes(pass_));
  for (const Table& table : {digits_, split_}) {
    if (table.bytes > 0) barrier.copy(table.in_use, table.original, table.bytes);
  }
}

Values Twiddles::of_digit(int number, const Digits& digits, Direction direction) const {
  const Digit& digit = pass_.design.digits[number];
  Values twiddles(digit.position == 1 ? digit.extent : 1, ptx::Real(1));
  ptx::Pointer place = (direction == Direction::forward ? digits_.in_use : backward_digits_) +
                       offset_of(pass_, number) + map_.position_below(number, digits) * alignment;
  for (; std::ssize(twiddles) < digit.extent; place.offset += digit.position * alignment) {
    const std::vector<ptx::Real> reals =
        load_reals(place, static_cast<int>(alignment / pass_.problem.real_bytes));
    for (std::size_t i = 0; i < reals.size(); i += 2)
      twiddles.push_back(in_direction({reals[i], reals[i + 1]}, direction));
  }
  return twiddles;
}

// Points that do not exist may lie beyond the table.
Factor Twiddles::of_split() const {
  return [this](const Point& point) {
    const PassProblem& problem = pass_.problem;
    const ptx::Integer row = needs_all_split_rows(pass_) ? point.index[rest] : 0;
    const ptx::Integer entry = row * split_row_length(problem) + point.index[problem.split_axis];
    return in_direction(load_entry(split_.in_use, minimum(entry, split_.bytes / 2 / problem.real_bytes - 1)),
                        problem.direction);
  };
}

// The smaller the angle, the less its rounding matters.
Factor four_step_twiddles(const PassProblem& problem) {
  return [&problem](const Point& point) {
    const Index length = problem.four_step_length;
    const ptx::Integer first =
        load_integer(ptx::parameter_at(offsetof(Parameters, four_step_first)), 0, length);
    const ptx::Integer column = first + point.index[FourStepTwiddle::axis + 1];
    const ptx::Integer power = (point.mode(problem, FourStepTwiddle::axis) * column).within(0, length - 1);
    const ptx::Real half_turns =
        to_real(select(power <= length / 2, 0, ptx::Integer(length)) - power) * (2.0L / length);
    return in_direction(rotation_by(half_turns), problem.direction);
  };
}

}  // namespace hyfft::fft
