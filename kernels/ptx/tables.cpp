#include "kernels/ptx/tables.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <ranges>

namespace hyfft::ptx {

void Tables::append(const std::string& name, std::span<const std::byte> table) {
  constexpr Index alignment = 128;
  bytes_.resize((std::ssize(bytes_) + alignment - 1) / alignment * alignment);
  offsets_[name] = std::ssize(bytes_);
  bytes_.insert(bytes_.end(), table.begin(), table.end());
}

Pointer Tables::find(const std::string& name) const {
  return load_pointer(address_, Space::constant) + offsets_.at(name);
}

Pointer Tables::add(const std::string& name, const std::function<std::vector<std::complex<double>>()>& fill) {
  if (!offsets_.contains(name)) {
    const std::vector<std::complex<double>> doubles = fill();
    const std::vector<std::complex<float>> singles(doubles.begin(), doubles.end());
    append(name, Function::current().real() == Type::f64 ? std::as_bytes(std::span(doubles))
                                                         : std::as_bytes(std::span(singles)));
  }
  return find(name);
}

Pointer Tables::alias(const Pointer& place) const {
  return load_pointer(address_ + Index{sizeof(void*)}, Space::constant) + place.offset;
}

Integer Tables::look_up(std::span<const Index> entries, const Integer& index) {
  const Index last = std::ssize(entries) - 1;
  const Index first_reached = std::clamp<Index>(index.low(), 0, last);
  const auto [low, high] = std::ranges::minmax(
      entries.subspan(first_reached, std::clamp<Index>(index.high(), 0, last) - first_reached + 1));
  if (low == high) return low;

  const bool is_inside = index.low() >= 0 && index.high() <= last;
  const Integer inside = is_inside ? index : minimum(select(index < 0, 0, index), last).within(0, last);
  const auto width = std::ranges::count(entries, 0);
  const auto is_quotient = [&](Index i) { return width > 0 && entries[i] == i / width; };
  if (std::ranges::all_of(std::views::iota(Index{0}, last + 1), is_quotient)) return inside / width;

  const std::vector<std::uint32_t> words(entries.begin(), entries.end());
  const std::string name = fmt::format("{}", fmt::join(words, " "));
  if (!offsets_.contains(name)) append(name, std::as_bytes(std::span(words)));
  return load_integer(find(name) + inside * Index{sizeof(std::uint32_t)}, low, high);
}

Complex load_entry(const Pointer& table, const Integer& index, const Predicate& condition) {
  return load_element(table + index * 2 * bytes_of(Function::current().real()), 2, condition);
}

}  // namespace hyfft::ptx
