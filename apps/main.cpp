// The hyfft program's command line.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>
#include <chrono>
#include <iostream>
#include <regex>
#include <sstream>
#include <thread>

#include "apps/common/commands.hpp"
#include "apps/common/common.hpp"
#include "apps/common/timeout.hpp"

namespace {

constexpr int failure_status = 1;
constexpr int usage_status = 2;

app::Extents read_extents(const std::string& flag, const std::string& text) {
  constexpr std::size_t longest = 200;
  static const std::regex form(
      R"(\s*(\d{1,18})\s*(?:(?:[xX,*]|×)\s*(\d{1,18})\s*(?:(?:[xX,*]|×)\s*(\d{1,18})\s*)?)?)");
  std::smatch match;
  if (text.size() > longest || !std::regex_match(text, match, form))
    throw CLI::ValidationError(flag, "'" + text + "' is not one to three extents, such as 256x128x128");
  if (std::regex_match(text, std::regex(R"(\s*\d{1,3}(,\d{3})+\s*)")))
    throw CLI::ValidationError(
        flag, "'" + text + "' may be one extent or several; drop the commas, or write x for them");
  app::Extents extents;
  for (int axis = 1; axis <= 3 && match[axis].matched; ++axis) extents.push_back(std::stoll(match[axis]));
  return extents;
}

CLI::Validator trim() {
  return {[](std::string& text) { return CLI::detail::trim(text), std::string(); }, ""};
}

// CLI11 would read 064 as octal.
CLI::Validator trim_number() {
  return {
      [](std::string& text) {
        CLI::detail::trim(text);
        if (text.starts_with('+')) text.erase(0, 1);
        while (text.size() > 1 && text[0] == '0' && std::isdigit(static_cast<unsigned char>(text[1])) != 0)
          text.erase(0, 1);
        return std::string();
      },
      ""};
}

void add_choice(CLI::App& command, const std::string& flag, std::string& value,
                const std::vector<std::string>& choices, const std::string& help) {
  command.add_option(flag, value, help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case))
      ->transform(trim())
      ->capture_default_str();
}

CLI::Option* add_extents(CLI::App& command, const std::string& flag, app::Extents& extents,
                         const std::string& help) {
  return command.add_option_function<std::string>(
      flag, [flag, &extents](const std::string& text) { extents = read_extents(flag, text); }, help);
}

template <class Number>
CLI::Option* add_number(CLI::App& command, const std::string& flag, Number& value,
                        const CLI::Validator& range, const std::string& help) {
  return command.add_option(flag, value, help)->transform(trim_number())->check(range);
}

CLI::Range positive() { return {1, std::numeric_limits<int>::max()}; }

// CLI::Range would let NaN through.
CLI::Validator between(double least, double most) {
  return {[=](const std::string& text) {
            const double value = std::strtod(text.c_str(), nullptr);
            return value >= least && value <= most
                       ? ""
                       : fmt::format("'{}' is not a number from {:g} to {:g}", text, least, most);
          },
          "POSITIVE"};
}

void add_grid_flags(CLI::App& command, app::AxisFlags& axes, std::string& layout) {
  command
      .add_option("--kinds", axes.kinds, "One for each axis, as in dct2,fourier,none. Default: all fourier")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(CLI::IsMember(std::vector<std::string>(app::kind_names.begin(), app::kind_names.end()),
                                CLI::ignore_case))
      ->transform(trim());
  add_number(command, "--halved-axis", axes.halved_axis, CLI::Range(0, 2),
             "Of a real field. Default: its last Fourier axis");
  add_extents(command, "--kept", axes.kept, "How many modes of each axis the spectrum keeps; 0 keeps all");
  add_choice(command, "--layout", layout, {"slab", "pencil", "brick", "one"},
             "Default: what should be fastest");
}

void add_flags(CLI::App& command, app::TransformRequest& request) {
  command.add_option("IN", request.input, "A .npy file of up to three dimensions")->required();
  command.add_option("OUT", request.output, "The .npy file to write")->required();
  add_grid_flags(command, request.axes, request.layout);
  CLI::Option* backward =
      command.add_flag("--backward", request.backward, "The normalised inverse, as NumPy's ifftn")
          ->excludes("--kept");
  add_number(command, "--last-size", request.last_size, positive(),
             "Back to a real field, as irfftn, with this length of the halved axis")
      ->needs(backward);
  add_extents(command, "--size", request.size, "Back from a pruned spectrum to a field of this size")
      ->needs(backward);
}

// Sets the defaults and checks the flags that depend on other flags, once all have been read.
void settle(const CLI::App& command, app::BenchRequest& request) {
  if (request.scales() && command.count("--size") == 0) request.size = {1024, 1024, 512};
  for (const char* flag : {"--size", "--kind", "--precision", "--kinds", "--halved-axis", "--kept",
                           "--support", "--transposed", "--atoms", "--order"}) {
    const CLI::Option* option = command.get_option_no_throw(flag);
    if (!request.suite.empty() && !request.scales() && option != nullptr && option->count() > 0)
      throw CLI::ExcludesError("--suite " + request.suite, flag);
  }
  if (request.suite == "atoms" && request.operation.empty()) request.operation = "atoms";
  if (request.is_pme() && command.count("--kind") > 0 && request.kind != "r2c")
    throw CLI::ExcludesError("--op " + request.operation, "--kind " + request.kind);
  try {
    app::check_usage(request);
  } catch (const hyfft::Error& error) {
    throw CLI::ValidationError(error.what());
  }
}

void add_problem_flags(CLI::App& command, app::BenchRequest& request) {
  add_extents(command, "--size", request.size, "One, two or three extents. Default: 256x256x256");
  add_extents(command, "--support", request.axes.support,
              "How many points of each axis the field has before it is padded with zeros; 0 is all");
  add_choice(command, "--kind", request.kind, {"c2c", "r2c", "r2r"},
             "A complex field, a real one, or a real one with no Fourier axis");
  add_choice(command, "--precision", request.precision, {"f32", "f64"}, "Float or double");
  add_grid_flags(command, request.axes, request.layout);
  command.add_flag("--transposed", request.is_transposed, "Leave a 1-D spectrum transposed");
  add_number(command, "--batch", request.batch, positive(), "Fields in each call")->capture_default_str();
  add_choice(command, "--scaling", request.scaling, {"none", "forward", "backward", "symmetric"},
             "Which direction is normalised");
  add_choice(command, "--wire", request.wire, {"exact", "narrow"},
             "Narrow halves the bytes that cross the network");
  command
      .add_option_function<std::string>(
          "--computing-parts",
          [&request](const std::string& parts) {
            if (parts != "all") request.computing_parts = parts == "auto" ? 0 : std::stoi(parts, nullptr, 0);
          },
          "How many parts do the transforms; auto leaves it to the plan. Default: all, but auto for tune")
      ->transform(CLI::IsMember({"all", "auto"}, CLI::ignore_case) | positive())
      ->transform(trim_number());
  add_number(command, "--workspace-limit", request.workspace_limit,
             CLI::Range(hyfft::Index{1}, hyfft::Index{1} << 48), "In bytes, on any part");
  command.callback([&command, &request] { settle(command, request); });
}

void add_flags(CLI::App& command, app::BenchRequest& request) {
  add_problem_flags(command, request);
  add_choice(command, "--op", request.operation, {"fft", "convolve", "pme", "atoms", "reshape", "halo"},
             "Default: fft, but convolve for the suite pme, and atoms for the suite atoms");
  command.add_flag("--sums", request.has_sums, "With --op pme or atoms: the energy and the virial too");
  add_number(command, "--atoms", request.atoms, CLI::Range(3, 1 << 28),
             "With --op atoms. Default: one for every six points");
  add_number(command, "--order", request.order, CLI::Range(4, 8),
             "Of the splines, with --op atoms. Default: 4");
  add_choice(command, "--arrangement", request.arrangement, {"ordered", "shuffled", "slab"},
             "Of the atoms. A slab fills a third of the cell. Default: ordered");
  add_number(command, "--width", request.width, positive(), "Of the halo. Default: 1");
  add_choice(command, "--launch", request.launch, {"graph", "stream"},
             "Of all that is timed. Default: graph for one GPU part on one rank");
  add_choice(command, "--vs", request.baseline, {"cufft", "fftw", "exchange"},
             "Also time that library on the undivided grid, or a bare MPI exchange of the same bytes");
  add_choice(command, "--suite", request.suite,
             {"atoms", "awkward", "fft", "grids", "large", "parts", "pme", "strong", "weak"},
             "Run a table of cases. The last two scale --size, or 1024x1024x512, over the parts");
  CLI::Option* dry_run =
      command.add_flag("--dry-run", request.dry_run, "Plan without allocating")->excludes("--suite");
  command
      .add_flag("--timings", request.has_timings,
                "Also show the time of each stage and the bytes on each link")
      ->excludes("--suite", dry_run);
  CLI::Option* machine =
      command
          .add_option("--machine", request.machine, "Predict for the machine that this JSON file describes")
          ->check(CLI::ExistingFile)
          ->needs(dry_run);
  add_number(command, "--gpus", request.gpus, positive(),
             "Of that machine, over all nodes. Default: the file's")
      ->needs(machine);
}

void add_flags(CLI::App& command, app::TuneRequest& request) {
  add_problem_flags(command, request.problem);
  add_choice(command, "--op", request.problem.operation, {"fft", "convolve", "pme"},
             "Default: fft, but convolve for the suite pme");
  add_choice(command, "--suite", request.problem.suite, {"awkward", "fft", "grids", "large", "parts", "pme"},
             "Tune a table of cases");
  command.add_flag("--in-place", request.problem.in_place, "The output takes the place of the input");
  add_number(command, "--seconds", request.seconds, between(1e-3, 1e6),
             "The limit for each case. Default: HYFFT_TUNE_SECONDS");
}

void add_flags(CLI::App& command, app::CheckRequest& request) {
  add_extents(command, "--size", request.size, "Of the larger grid. Default: 256x192x160");
  add_number(command, "--timeout", request.timeout, between(1e-3, 1e6), "Seconds for each path")
      ->capture_default_str();
  command.callback([&request] {
    if (std::ranges::min(request.size) == 0) throw CLI::ValidationError("--size", "no extent may be 0");
  });
}

void add_flags(CLI::App& command, app::PmeRequest& request) {
  command.add_option("CASE", request.path, "A text file with a cell, a grid and atoms")->required();
  add_choice(command, "--precision", request.precision, {"f32", "f64"}, "Float or double");
  add_choice(command, "--layout", request.layout, {"slab", "pencil", "brick"},
             "How the parts share the grid");
  command.add_option_function<std::string>(
      "--replicate",
      [&request](const std::string& text) {
        const app::Extents copies = read_extents("--replicate", text);
        if (copies.size() != 3 || std::ranges::min(copies) == 0)
          throw CLI::ValidationError("--replicate",
                                     "it needs 1 or more copies along each of three edges, as in 8x8x8");
        request.copies = app::padded(copies, 1);
      },
      "Copies of the case along each edge, as in 8x8x8");
  add_number(command, "--steps", request.steps, CLI::Range(1, 100000), "How many are timed")
      ->capture_default_str();
}

void add_flags(CLI::App& command, app::FlowRequest& request) {
  const CLI::Validator is_moderate = between(1e-12, 1e12);
  command.option_defaults()->always_capture_default();
  add_number(command, "--size", request.size, CLI::Range(4, 16384), "Points along each edge of the cube");
  add_number(command, "--reynolds", request.reynolds, is_moderate, "One over the viscosity");
  add_number(command, "--dt", request.dt, is_moderate, "The time step");
  add_number(command, "--until", request.until, is_moderate, "The time at which the last step ends");
  add_choice(command, "--precision", request.precision, {"f32", "f64"}, "Float or double");
  command.add_flag("--mask", request.masks, "Transform all modes and zero the highest, in place of pruning");
  command.add_option("--history", request.history, "A CSV file to write the energy and the enstrophy to");
  command.add_option("--velocity", request.velocity, "A .npy file to write the last velocity to");
}

class CommandLine {
 public:
  CommandLine() {
    program_.require_subcommand(0, 1);  // so that a mistyped one is named
    program_.callback([this] {
      if (program_.get_subcommands().empty()) throw CLI::RequiredError("A command");
    });
    program_.set_version_flag("--version", HYFFT_VERSION);
    const std::string launching =
        MPI_VERSION == 0 ? "Built without MPI, so it runs as one process." : "Runs with or without mpirun.";
    program_.footer(launching + " HYFFT_DEVICES and the other settings apply; `hyfft info` lists them.");
    add_flags(*transform_, transform_request_);
    add_flags(*bench_, bench_request_);
    add_flags(*tune_, tune_request_);
    add_flags(*check_, check_request_);
    add_flags(*pme_, pme_request_);
    add_flags(*flow_, flow_request_);
    for (CLI::App* command : {info_, transform_, bench_, tune_, check_, pme_, flow_})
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
    if (tune_->parsed()) app::tune(common_, tune_request_);
    if (check_->parsed()) app::check(common_, check_request_);
    if (pme_->parsed()) app::pme(common_, pme_request_);
    if (flow_->parsed()) app::flow(common_, flow_request_);
    return 0;
  }

 private:
  CLI::App program_{"FFTs of grids distributed over many GPUs", "hyfft"};
  CLI::App* info_ =
      program_.add_subcommand("info", "Show devices, MPI's abilities, cores, settings and warnings");
  CLI::App* transform_ =
      program_.add_subcommand("transform", "Transform a .npy file as NumPy's fftn or rfftn does");
  CLI::App* bench_ = program_.add_subcommand("bench", "Check an operation, then time it");
  CLI::App* tune_ = program_.add_subcommand("tune", "Find and save the fastest settings for a problem");
  CLI::App* check_ =
      program_.add_subcommand("check", "Check every path that data can take between this job's parts");
  CLI::App* pme_ =
      program_.add_subcommand("pme", "Compute the reciprocal-space PME energy, virial and forces of a case");
  CLI::App* flow_ = program_.add_subcommand("flow", "Simulate the Taylor-Green vortex");
  app::Common common_;
  app::TransformRequest transform_request_;
  app::BenchRequest bench_request_;
  app::TuneRequest tune_request_;
  app::CheckRequest check_request_;
  app::PmeRequest pme_request_;
  app::FlowRequest flow_request_;
};

// Nearly every error reaches all ranks, and is printed once. If the other ranks do not arrive here soon, the
// error was this rank's alone, and the job is aborted so that they do not wait for ever.
int end_with(const std::exception& error, MPI_Comm ending) {
  const int attempts = app::is_timeout(error) ? 50 : 500;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(ending, &request);
  int all_are_here = 0;
  for (int attempt = 0; attempt < attempts && all_are_here == 0; ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    MPI_Test(&request, &all_are_here, MPI_STATUS_IGNORE);
  }
  if (app::is_root() || all_are_here == 0) std::cerr << std::string("hyfft: error: ") + error.what() + '\n';
  if (all_are_here == 0) app::with_timeout([] { MPI_Abort(MPI_COMM_WORLD, failure_status); });
  return failure_status;
}

}  // namespace

int main(int argc, char** argv) {
  constexpr double start_seconds = 10;  // MPI may take seconds to start even if no rank is late
  hyfft::choose_gpu();
  int level = 0;
  app::with_timeout([&] { MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level); }, start_seconds);
  MPI_Comm ending = MPI_COMM_NULL;  // of its own, since other ranks may be in any collective
  app::with_timeout([&] { MPI_Comm_dup(MPI_COMM_WORLD, &ending); });
  int status = 0;
  try {
    status = CommandLine().run(argc, argv);
  } catch (const std::exception& error) {
    status = end_with(error, ending);
  }
  app::with_timeout(MPI_Finalize);
  return status;
}
