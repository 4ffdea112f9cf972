#include "tests/virtual_gpus/machine.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <sstream>
#include <string>

#include "tests/virtual_gpus/rules.hpp"

namespace virtual_gpus {
namespace {

std::string read_variable(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : value;
}

std::vector<int> read_numbers(const char* name, const std::string& otherwise) {
  std::vector<int> numbers;
  std::istringstream list(read_variable(name, otherwise));
  for (std::string item; std::getline(list, item, ',');) {
    enforce(!item.empty() && item.find_first_not_of("0123456789") == std::string::npos,
            "{} has '{}', which is not a number", name, item);
    numbers.push_back(std::stoi(item));
  }
  return numbers;
}

int read_number(const char* name, int otherwise) {
  const std::vector<int> numbers = read_numbers(name, std::to_string(otherwise));
  enforce(numbers.size() == 1, "{} must be one number", name);
  return numbers[0];
}

/// The first word is the default.
template <class Choice>
Choice read_choice(const char* name, const std::vector<std::string>& words) {
  const std::string word = read_variable(name, words[0]);
  const auto found = std::ranges::find(words, word);
  enforce(found != words.end(), "{} cannot be '{}'", name, word);
  return static_cast<Choice>(found - words.begin());
}

std::vector<Gpu> read_visible_gpus() {
  const int count = read_number("VIRTUAL_GPUS", 4);
  std::string all;
  for (int number = 0; number < count; ++number) all += fmt::format("{},", number);
  std::vector<Gpu> visible;
  for (const int number : read_numbers("CUDA_VISIBLE_DEVICES", all)) {
    if (number >= count) break;
    visible.push_back({number});
  }
  return visible;
}

}  // namespace

const Machine& machine() {
  static const Machine& described = *new Machine{
      .visible = read_visible_gpus(),
      .most_open = read_number("VIRTUAL_MOST_OPEN", INT_MAX),
      .links = read_choice<Links>("VIRTUAL_LINKS", {"full", "pcie", "pairs", "none", "garbling"}),
      .mpi_takes = read_choice<MpiTakes>("VIRTUAL_MPI", {"no_gpu", "one_gpu", "all_gpus"}),
      .ignored = read_choice<Ignored>("VIRTUAL_IGNORED", {"nothing", "waits", "edges", "peer_access"}),
      .has_mps = read_choice<bool>("VIRTUAL_MPS", {"off", "on"}),
      .has_one_queue = read_number("CUDA_DEVICE_MAX_CONNECTIONS", 8) == 1,
      .seed = static_cast<unsigned>(read_number("VIRTUAL_SEED", 0)),
      .timeout_seconds = static_cast<double>(read_number("VIRTUAL_TIMEOUT", 60))};
  return described;
}

Gpu gpu_at(int ordinal) {
  require(ordinal >= 0 && ordinal < std::ssize(machine().visible), cudaErrorInvalidDevice);
  return machine().visible[ordinal];
}

}  // namespace virtual_gpus
