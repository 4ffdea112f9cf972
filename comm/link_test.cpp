#include "comm/link_test.hpp"

#include <algorithm>
#include <random>

namespace hyfft {
namespace {

constexpr Index half_bytes = 4096;
constexpr Index pattern_bytes = 2 * half_bytes;

std::vector<std::byte> pattern_of(int writer) {
  std::minstd_rand random(writer + 1);
  std::vector<std::byte> pattern(pattern_bytes);
  std::ranges::generate(pattern, [&] { return static_cast<std::byte>(random()); });
  return pattern;
}

}  // namespace

Target::Target(const Part& part, int writers, Ticket* ticket) {
  const Part::Scope scope(part);
  memory_ =
      part.allocate(writers * pattern_bytes, ticket == nullptr ? Memory::device : Memory::mailbox, ticket);
}

bool Target::holds_pattern_of(int writer) const {
  const Part& part = memory_->owner();
  const Part::Scope scope(part);
  std::vector<std::byte> found(pattern_bytes);
  run_privately(*part.make_transfer(pattern_bytes), {{address() + writer * pattern_bytes}, {{found.data()}}});
  return found == pattern_of(writer);
}

void write_pattern(const Part& from, int writer, Address target) {
  const Part::Scope scope(from);
  const Target source(from, 1);
  const Address place = target + writer * pattern_bytes;
  run_privately(*from.make_transfer(pattern_bytes), {{{pattern_of(writer).data()}}, {source.address()}});
  run_privately(*from.make_copy({Element::real32, 1, {{{half_bytes / size_of(Element::real32)}}}}),
                {{source.address()}, {place}});
  run_privately(*from.make_transfer(half_bytes), {{source.address() + half_bytes}, {place + half_bytes}});
}

std::vector<Link> find_broken_links(const Parts& parts) {
  std::vector<Link> tried;
  std::vector<Link> broken;
  for (const auto& to : parts) {
    for (const auto& from : parts) {
      const Link link{from->device(), to->device()};
      if (from == to || std::ranges::count(tried, link) > 0) continue;
      tried.push_back(link);
      if (!from->connect(*to)) continue;
      const Target target(*to, 1);
      write_pattern(*from, 0, target.address());
      if (!target.holds_pattern_of(0)) broken.push_back(link);
    }
  }
  return broken;
}

}  // namespace hyfft
