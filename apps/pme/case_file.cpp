#include "apps/pme/case_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "apps/common/file.hpp"
#include "apps/pme/lines.hpp"

namespace app {
namespace {

constexpr std::size_t most_bytes = std::size_t{1} << 30;

// Reads in pieces, since the size of a pipe is not known in advance.
std::string read_text(const std::string& path) try {
  const File file(path, O_RDONLY);
  std::string text;
  std::array<char, 1 << 16> buffer{};
  while (const ssize_t bytes = read(file.descriptor(), buffer.data(), buffer.size())) {
    require(bytes > 0);
    const std::string_view piece(buffer.data(), bytes);
    if (piece.find('\0') != std::string_view::npos) fail("it is not plain text; save it as UTF-8 or ASCII");
    if (text.size() + piece.size() > most_bytes) fail("it is larger than the limit of 1 GiB");
    text += piece;
  }
  if (text.empty()) fail("it is empty");
  return text;
} catch (const hyfft::Error& error) {
  fail("cannot read '{}': {}", path, error.what());
}

class CaseReader {
 public:
  CaseReader(const std::string& path, std::string text) : lines_(path, std::move(text)) {}

  System read() {
    read_header();
    read_atoms();
    return std::move(system_);
  }

 private:
  struct CaseKey {
    std::string_view name;
    std::size_t numbers;
    void (CaseReader::*read)();
    bool is_optional = false;
  };

  void read_header() {
    static constexpr std::array keys{CaseKey{"cell", 9, &CaseReader::read_cell},
                                     CaseKey{"alpha", 1, &CaseReader::read_alpha},
                                     CaseKey{"grid", 3, &CaseReader::read_grid},
                                     CaseKey{"order", 1, &CaseReader::read_order},
                                     CaseKey{"coulomb", 1, &CaseReader::read_coulomb},
                                     CaseKey{"energy", 1, &CaseReader::read_energy, true},
                                     CaseKey{"virial", 6, &CaseReader::read_virial, true},
                                     CaseKey{"atoms", 1, &CaseReader::read_count}};
    while (!line_of_.contains("atoms")) {
      if (!lines_.advance()) lines_.fail("the file ends with no line 'atoms N'");
      const auto* const key = std::ranges::find(keys, first_word(), &CaseKey::name);
      if (key == keys.end()) {
        lines_.fail(
            "{} is not cell, alpha, grid, order, coulomb, energy, virial or atoms; comments start with #",
            lines_.quoted(0));
      }
      if (const auto [first, is_new] = line_of_.emplace(key->name, lines_.line()); !is_new)
        lines_.fail("{} was already given on line {}", key->name, first->second);
      if (const std::size_t given = lines_.words().size() - 1; given != key->numbers)
        lines_.fail("{} takes {} number{}, not {}", key->name, key->numbers, key->numbers > 1 ? "s" : "",
                    given);
      (this->*key->read)();
    }
    for (const CaseKey& key : keys) {
      if (!key.is_optional && !line_of_.contains(key.name))
        lines_.fail("a line '{}' must come before the atoms", key.name);
    }
    if (std::ranges::min(system_.grid) < system_.order) {
      lines_.fail_at(line_of_["grid"],
                     "the grid is {}, but splines of order {} need that many points on each axis",
                     fmt::join(system_.grid, "x"), system_.order);
    }
  }

  void read_cell() {
    constexpr double flattest = 1e-9;  // of the volume that the same edges have at right angles
    const Cell& cell = system_.ewald.cell = {vector_at(1), vector_at(4), vector_at(7)};
    double upright = 1;
    for (const Vector& edge : cell) upright *= std::sqrt(dot(edge, edge));
    if (!std::isfinite(upright)) lines_.fail("the cell is too large for double precision");
    if (volume_of(cell) <= flattest * upright)
      lines_.fail("the cell is flat; give its three edges in turn, as ax ay az bx by bz cx cy cz");
  }

  void read_grid() {
    double points = 1;
    for (int axis = 0; axis < 3; ++axis) {
      system_.grid[axis] = lines_.whole_number(1 + axis, 1, most_grid_points, "an extent of the grid");
      points *= static_cast<double>(system_.grid[axis]);
    }
    if (points > most_grid_points) lines_.fail("the grid has {:.0f} points, but the limit is 2^30", points);
  }

  void read_order() {
    system_.order = static_cast<int>(lines_.whole_number(1, lowest_order, highest_order, "the order"));
  }
  void read_alpha() { system_.ewald.alpha = positive_number(); }
  void read_coulomb() { system_.ewald.coulomb = positive_number(); }
  void read_energy() { system_.reference.energy = lines_.number(1); }
  void read_virial() {
    Virial& virial = system_.reference.virial.emplace();
    for (std::size_t i = 0; i < virial.size(); ++i) virial[i] = lines_.number(1 + i);
  }
  void read_count() { count_ = lines_.whole_number(1, 0, most_atoms, "the number of atoms"); }

  void read_atoms() {
    constexpr double most_cells_away = 1e6;  // there, a position still has ten digits within its cell
    const Cell reciprocal = reciprocal_of(system_.ewald.cell);
    std::size_t columns = 0;
    for (Index atom = 0; atom < count_; ++atom) {
      if (!lines_.advance())
        lines_.fail_at(line_of_["atoms"], "{} atoms are announced, but the file ends after {}", count_, atom);
      const std::size_t words = lines_.words().size();
      if (words != 4 && words != 7)
        lines_.fail("an atom is 4 numbers, x y z q, or 7 with its force, but this line has {}", words);
      if (atom == 0) columns = words;
      if (words != columns) lines_.fail("this atom has {} numbers, but the first has {}", words, columns);

      const Vector& position = system_.positions.emplace_back(vector_at(0));
      system_.charges.push_back(lines_.number(3));
      if (columns == 7) system_.reference.forces.push_back(vector_at(4));
      const auto is_near = [&](const Vector& row) { return std::abs(dot(row, position)) <= most_cells_away; };
      if (!std::ranges::all_of(reciprocal, is_near))
        lines_.fail("this atom is more than the limit of a million cells from the origin");
    }
    if (lines_.advance())
      lines_.fail("more follows the {} atoms that line {} announces", count_, line_of_["atoms"]);
  }

  [[nodiscard]] std::string first_word() const {
    std::string word(lines_.words().front());
    for (char& c : word) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return word;
  }

  [[nodiscard]] Vector vector_at(std::size_t word) const {
    return {lines_.number(word), lines_.number(word + 1), lines_.number(word + 2)};
  }

  [[nodiscard]] double positive_number() const {
    const double value = lines_.number(1);
    if (value <= 0) lines_.fail("{} is {}, but it must be positive", first_word(), value);
    return value;
  }

  Lines lines_;
  std::map<std::string_view, Index> line_of_;
  Index count_ = 0;
  System system_;
};

}  // namespace

System parse_case(const std::string& path, std::string text) {
  return CaseReader(path, std::move(text)).read();
}

// Rank 0 reads the file and all ranks get its text, so all find the same faults in it.
System read_case(const std::string& path) {
  std::string text;
  on_all_ranks([&] { text = is_root() ? read_text(path) : ""; });
  return parse_case(path, broadcast(std::move(text)));
}

}  // namespace app
