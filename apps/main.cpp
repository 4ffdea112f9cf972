// The hyfft program's command line.
#include <CLI/CLI.hpp>
#include <chrono>
#include <iostream>
#include <regex>
#include <sstream>
#include <thread>

#include "apps/commands.hpp"
#include "apps/common.hpp"

namespace {

constexpr int failure_status = 1;
constexpr int usage_status = 2;

hyfft::Index3 read_size(const std::string& flag, const std::string& text) {
  constexpr std::size_t longest = 200;
  static const std::regex form(
      R"(\s*(\d{1,18})\s*(?:(?:[xX,*]|×)\s*(\d{1,18})\s*(?:[xX,*]|×)\s*(\d{1,18})\s*)?)");
  std::smatch match;
  if (text.size() > longest || !std::regex_match(text, match, form)) {
    throw CLI::ValidationError(flag, "'" + text + "' is not a size such as 256x128x128, or 256 for a cube");
  }
  const auto extent = [&](int axis) { return std::stoll(match[match[2].matched ? axis + 1 : 1]); };
  return {extent(0), extent(1), extent(2)};
}

CLI::Validator trim() {
  return {[](std::string& text) { return CLI::detail::trim(text), std::string(); }, ""};
}

void add_choice(CLI::App& command, const std::string& flag, std::string& value,
                const std::vector<std::string>& choices, const std::string& help) {
  command.add_option(flag, value, help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case))
      ->transform(trim())
      ->capture_default_str();
}

class CommandLine {
 public:
  CommandLine() {
    program_.require_subcommand(1);
    program_.set_version_flag("--version", HYFFT_VERSION);
    program_.footer(
        "Runs with or without mpirun. HYFFT_DEVICES and the other settings apply; `hyfft info` lists them.");

    transform_->add_option("IN", transform_request_.input, "A .npy file of up to three dimensions")
        ->required();
    transform_->add_option("OUT", transform_request_.output, "The .npy file to write")->required();
    CLI::Option* backward =
        transform_->add_flag("--backward", transform_request_.backward, "As NumPy's ifftn");
    transform_
        ->add_option("--last-size", transform_request_.last_size,
                     "As irfftn, with this length of the last axis")
        ->check(CLI::Range(1, std::numeric_limits<int>::max()))
        ->needs(backward);

    bench_->add_option_function<std::string>(
        "--size", [&](const std::string& text) { bench_request_.size = read_size("--size", text); },
        "The grid; default 256x256x256");
    bench_->add_option_function<std::string>(
        "--kept", [&](const std::string& text) { bench_request_.kept = read_size("--kept", text); },
        "How many modes of each axis the spectrum keeps; default 0, all");
    bench_->add_option("--batch", bench_request_.batch, "Fields in each call")
        ->transform(trim())
        ->check(CLI::Range(1, std::numeric_limits<int>::max()))
        ->capture_default_str();
    add_choice(*bench_, "--kind", bench_request_.kind, {"c2c", "r2c"}, "A complex or a real field");
    add_choice(*bench_, "--precision", bench_request_.precision, {"f32", "f64"}, "Float or double");
    add_choice(*bench_, "--scaling", bench_request_.scaling, {"none", "forward", "backward", "symmetric"},
               "Which direction is divided by the number of points");
    add_choice(*bench_, "--op", bench_request_.operation, {"fft", "convolve", "reshape"},
               "Default: fft, but convolve for the suite pme");
    add_choice(*bench_, "--launch", bench_request_.launch, {"graph", "stream"},
               "Of all that is timed. Default: graph for one GPU part on one rank");
    add_choice(*bench_, "--vs", bench_request_.baseline, {"cufft", "fftw"},
               "Also time that library on the undivided grid");
    add_choice(*bench_, "--suite", bench_request_.suite, {"fft", "grids", "parts", "pme"},
               "Run a table of cases");
    bench_->add_flag("--dry-run", bench_request_.dry_run, "Plan without allocating");

    for (const char* flag : {"--size", "--kept", "--kind", "--precision", "--dry-run"})
      bench_->get_option("--suite")->excludes(flag);

    for (CLI::App* command : {transform_, bench_}) {
      add_choice(*command, "--layout", common_.layout, {"slab", "pencil", "brick"},
                 "Default: the fewest exchanges");
    }
    for (CLI::App* command : {info_, transform_, bench_})
      command->add_flag("--json", common_.json, "Print one JSON object");
  }

  int run(int argc, char** argv) {
    try {
      program_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      std::ostringstream unseen;
      const int status = app::is_root() ? program_.exit(error) : program_.exit(error, unseen, unseen);
      return status == 0 ? 0 : usage_status;
    }
    if (info_->parsed()) app::info(common_);
    if (transform_->parsed()) app::transform(common_, transform_request_);
    if (bench_->parsed()) app::bench(common_, bench_request_);
    return 0;
  }

 private:
  CLI::App program_{"FFTs of grids spread over many GPUs", "hyfft"};
  CLI::App* info_ =
      program_.add_subcommand("info", "Show devices, MPI's abilities, cores, settings and warnings");
  CLI::App* transform_ =
      program_.add_subcommand("transform", "Transform a .npy file as NumPy's fftn or rfftn does");
  CLI::App* bench_ = program_.add_subcommand("bench", "Check a transform or a convolution, then time it");
  app::Common common_;
  app::TransformRequest transform_request_;
  app::BenchRequest bench_request_;
};

// Nearly every error reaches all ranks, and is printed once. One that does not must not leave the others
// waiting.
int end_with(const char* message, MPI_Comm ending) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(ending, &request);
  int all_are_here = 0;
  for (int attempt = 0; attempt < 500 && all_are_here == 0; ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    MPI_Test(&request, &all_are_here, MPI_STATUS_IGNORE);
  }
  if (app::is_root() || all_are_here == 0) std::cerr << std::string("hyfft: error: ") + message + '\n';
  if (all_are_here == 0) MPI_Abort(MPI_COMM_WORLD, failure_status);
  return failure_status;
}

}  // namespace

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm ending = MPI_COMM_NULL;  // of its own, since other ranks may be in any collective
  MPI_Comm_dup(MPI_COMM_WORLD, &ending);
  int status = 0;
  try {
    status = CommandLine().run(argc, argv);
  } catch (const std::exception& error) {
    status = end_with(error.what(), ending);
  }
  MPI_Finalize();
  return status;
}
