// A transform in up to three dimensions, planned once and run many times.
#pragma once

#include <array>
#include <cstddef>
#include <hyfft/arguments.hpp>
#include <hyfft/context.hpp>
#include <hyfft/field.hpp>
#include <hyfft/options.hpp>
#include <hyfft/types.hpp>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace hyfft {

/// Which direction is normalised. With none, forward and then backward multiply a field by the product, over
/// the axes, of n for a Fourier transform, 2(n - 1) for DCT-I, 2(n + 1) for DST-I and 2n for types 2 to 4.
/// The direction that is named is divided by that product.
enum class Scaling {
  none,
  forward,
  backward,   ///< as NumPy does
  symmetric,  ///< both, by its square root
};

/// The kind of numbers that a convolution multiplies the spectrum by.
enum class Multiplier { real, complex };

/// How numbers cross the network. Those that stay within a node's shared memory are always exact.
enum class Wire {
  exact,
  /// In half the bytes: each two reals share an exponent, and keep their type's range. Each exchange
  /// adds a relative L2 error of about 1.6e-8 to doubles, or 2.6e-4 to floats.
  narrow,
};

/// The most outputs that one convolution can have.
constexpr std::size_t max_multipliers = 16;

/// What to transform. Everything but the layouts must be the same on all ranks.
struct Problem {
  /// The field's extents. The spectrum of a real field (R2C) keeps `n / 2 + 1` modes of its halved axis.
  Index3 size{};

  /// This rank's arrays on each side: the field and the spectrum. Over all ranks, a side's boxes must tile
  /// its grid exactly. A side that every rank leaves empty is called open, and gets the layout that should be
  /// fastest. That lies on the other side's devices if the other side is given, and else on the context's.
  std::vector<Layout> field{};
  std::vector<Layout> spectrum{};

  Scaling scaling = Scaling::none;

  /// Each field array starts at the same address as its spectrum array, and has room for both.
  bool in_place = false;

  /// A call may overwrite its input. This can save a complex-to-real transform its workspace.
  bool overwrite_input = false;

  /// One for each output of `Plan::convolve`. With none, the plan does not convolve and pays nothing for it.
  std::vector<Multiplier> multipliers{};

  /// How many fields each call transforms. They share their boxes, their messages and any multipliers.
  Index batch = 1;

  /// Prunes the spectrum, as for dealiasing: how many of the lowest modes of each axis it keeps; zero keeps
  /// all. Backward takes the rest as zero. The spectrum's grid then has these extents, and `Plan::frequency`
  /// says which mode an index stands for.
  Index3 kept{};

  /// If not zero, the most that `Footprint::workspace_bytes` may be. The plan takes more and smaller chunks
  /// to meet it.
  Index workspace_limit = 0;

  /// The plan allocates no scratch, and needs `Plan::use_scratch` before its first call.
  bool borrows_scratch = false;

  /// A real field with no Fourier axis has a real spectrum, and so needs `Plan<T, T>`. Of a complex field, a
  /// cosine or sine transform takes the real and the imaginary parts alike.
  Kinds kinds{};

  /// Which Fourier axis of a real field is halved. By default it is the last one.
  std::optional<int> halved_axis{};

  /// Saves a long 1-D transform an exchange. Its spectrum, which must be left open, is then a grid of
  /// 1 x n1 x n2 that has the mode `i + n1 * j` at (0, i, j). `Plan::spectrum_size` gives that grid; n1 is 1
  /// if the line is not split.
  bool transposes_1d = false;

  /// How many parts, over all ranks, do the transforms. Zero lets the plan choose. Beyond the parts that the
  /// layouts name, it takes the context's other devices as helpers, which get no array of either side.
  int computing_parts = 0;

  Wire wire = Wire::exact;

  /// Pads the field with zeros, as for open boundaries: how many of the first points of each axis it has;
  /// zero is all. The field's boxes tile only that corner of the grid. Forward takes the rest as zero, and
  /// backward and convolutions give only that corner.
  Index3 support{};
};

/// The memory that a plan takes and the data that it moves. It is the same on every rank.
struct Footprint {
  /// For the part that needs most: communication buffers, scratch and pinned memory.
  Index workspace_bytes = 0;
  Index exchanged_bytes = 0;  ///< sent from one part to another in one transform, over all parts
  Index scratch_bytes = 0;    ///< the most of any part. It counts as workspace unless it is borrowed
};

struct ReshapeProblem;
struct HaloProblem;

namespace detail {

enum class Side { field, spectrum };
struct PlanState;

/// `hyfft::Plan`, `Reshape` or `Halo` without its element types.
class HYFFT_API Plan {
 public:
  Plan(const Context& context, Element field, Element spectrum, const Problem& problem,
       const Options& options);
  Plan(const Context& context, Element field, const ReshapeProblem& problem, const Options& options);
  Plan(const Context& context, Element field, const HaloProblem& problem, const Options& options);
  Plan(Plan&& other) noexcept;
  Plan& operator=(Plan&& other) noexcept;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan();

  static Footprint dry_run(const Context& context, Element field, Element spectrum, const Problem& problem,
                           const Options& options);
  static std::string predict(const Context& context, Element field, Element spectrum, const Problem& problem,
                             const Options& options);

  [[nodiscard]] const Problem& problem() const;
  [[nodiscard]] Index3 spectrum_size() const;
  [[nodiscard]] const std::vector<Device>& devices() const;
  [[nodiscard]] Footprint footprint() const;
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] std::string timings() const;
  void synchronize() const;
  [[nodiscard]] Index frequency(int axis, Index index) const;
  void use_scratch(const std::vector<void*>& memory, Index bytes);
  [[nodiscard]] Field make(Side side, const Field* sharing) const;
  [[nodiscard]] const std::vector<Layout>& multiplier_layouts() const;
  [[nodiscard]] Field make_multiplier(Element element) const;
  void run(Direction direction, const Pointers& inputs, const Pointers& outputs, const Pointers* streams);
  /// `products` are read only if `count` is the problem's.
  void convolve(const Pointers& inputs, const Product* products, std::size_t count, const Pointers* streams);

 private:
  [[nodiscard]] PlanState& state() const;
  std::unique_ptr<PlanState> state_;
};

/// Expired if the stream is not capturing. Otherwise it expires when the CUDA graph that is being captured,
/// and every executable made of it, is gone. A binding keeps the memory of a captured call until then.
HYFFT_API std::weak_ptr<void> graph_lifetime(Stream stream);

}  // namespace detail

/// Transforms between a field of `Value` and its spectrum of `Mode`. Forward is exp(-i...). A real `Value`
/// gives the half spectrum; going back, the imaginary parts that a real field cannot have are ignored, as in
/// NumPy. With no Fourier axis, `Mode` is `Value`. One thread at a time may use a plan.
template <class Value, class Mode = typename detail::Traits<Value>::Complex>
class Plan {
  static_assert(std::is_same_v<Mode, typename detail::Traits<Value>::Complex> || std::is_same_v<Mode, Value>,
                "a spectrum has its field's type, or the complex type of its precision");

 public:
  /// Collective over the context.
  Plan(const Context& context, const Problem& problem, const Options& options = {})
      : core_(context, detail::Traits<Value>::element, detail::Traits<Mode>::element, problem, options) {}

  /// Collective. Both layouts left open, as in `Plan<float>(context, {256, 256, 256})`.
  Plan(const Context& context, const Index (&size)[3], const Options& options = {})
      : Plan(context, Problem{{size[0], size[1], size[2]}}, options) {}

  /// Collective. What such a plan would take, without allocating its workspace.
  static Footprint dry_run(const Context& context, const Problem& problem, const Options& options = {}) {
    return detail::Plan::dry_run(context, detail::Traits<Value>::element, detail::Traits<Mode>::element,
                                 problem, options);
  }

  /// A JSON object of the time, traffic and memory that the cost model expects of such a plan, on a context
  /// from `Context::imagine`. The time is forward's or, with multipliers, the convolution's.
  static std::string predict(const Context& context, const Problem& problem, const Options& options = {}) {
    return detail::Plan::predict(context, detail::Traits<Value>::element, detail::Traits<Mode>::element,
                                 problem, options);
  }

  /// The problem with all of this rank's layouts and strides filled in.
  [[nodiscard]] const Problem& problem() const { return core_.problem(); }

  /// The extents of the grid that the spectrum's boxes tile.
  [[nodiscard]] Index3 spectrum_size() const { return core_.spectrum_size(); }

  /// The device of each of this rank's parts. First come those of the field's layouts. The spectrum's n-th
  /// layout on a device shares a part with the field's n-th layout on that device; the spectrum's layouts
  /// that have no such partner come next. Any helpers come last.
  [[nodiscard]] const std::vector<Device>& devices() const { return core_.devices(); }

  [[nodiscard]] Footprint footprint() const { return core_.footprint(); }

  /// The wavenumber at an index of the spectrum. On a Fourier axis it counts periods across the grid: 0, 1, 2
  /// and so on and then, unless the axis is halved, the negative ones up to -1. On any other axis it is the
  /// index. In a transposed 1-D spectrum, the values for axes 1 and 2 add up to the wavenumber, or differ
  /// from it by the length.
  [[nodiscard]] Index frequency(int axis, Index index) const { return core_.frequency(axis, index); }

  /// What the plan chose, and why, for people to read.
  [[nodiscard]] std::string describe() const { return core_.describe(); }

  /// Collective; it needs `Options::timings`, and waits for the last call. A JSON object, the same on all
  /// ranks, of that call's time in each stage, its bytes on each kind of link, and how much of its exchange
  /// was hidden behind computing.
  [[nodiscard]] std::string timings() const { return core_.timings(); }

  /// Waits for the plan's last call. Such work may find that another rank has failed or is late after its
  /// call has returned, and this then throws. It waits for replays of a graph only where hyfft orders them,
  /// so wait for the graph's stream first.
  void synchronize() const { core_.synchronize(); }

  /// Gives a plan that borrows its scratch `bytes` of memory on each of `devices()`, aligned to 256 bytes.
  /// Plans may share it if their calls do not overlap in time. It holds nothing between calls, and may be
  /// changed between them.
  void use_scratch(const std::vector<void*>& memory, Index bytes) { core_.use_scratch(memory, bytes); }

  /// Collective. New arrays in the plan's layouts; for an in-place plan, with room for both sides.
  [[nodiscard]] Field<Value> make_field() const {
    return Field<Value>(core_.make(detail::Side::field, nullptr));
  }
  [[nodiscard]] Field<Mode> make_spectrum() const {
    return Field<Mode>(core_.make(detail::Side::spectrum, nullptr));
  }

  /// Collective. For an in-place plan: the spectrum that shares the memory of a field that the plan made.
  [[nodiscard]] Field<Mode> make_spectrum(Field<Value>& field) const {
    return Field<Mode>(core_.make(detail::Side::spectrum, &field.core_));
  }

  /// Where a multiplier lies: one dense array for each of `devices()`, indexed by mode as the spectrum is.
  /// The boxes are those in which the last axis is transformed. They are the spectrum's own, unless reaching
  /// the spectrum's layouts takes one more exchange.
  [[nodiscard]] const std::vector<Layout>& multiplier_layouts() const { return core_.multiplier_layouts(); }

  /// Collective. New arrays in those layouts, of the plan's real or its complex type. A convolution reads
  /// what they hold when it runs.
  template <class T>
  [[nodiscard]] Field<T> make_multiplier() const {
    return Field<T>(core_.make_multiplier(MultiplierArrays<Value>::template element_of<T>()));
  }

  /// Collective. The transform, ordered on `streams`. It allocates nothing, and waits on the host only for
  /// messages between ranks. Pointers are aligned to their element; those of empty boxes are ignored.
  void forward(Arrays<const Value> field, Arrays<Mode> spectrum, Streams streams) {
    core_.run(detail::Direction::forward, field.pointers_, spectrum.pointers_, &streams.pointers_);
  }
  void backward(Arrays<const Mode> spectrum, Arrays<Value> field, Streams streams) {
    core_.run(detail::Direction::backward, spectrum.pointers_, field.pointers_, &streams.pointers_);
  }

  /// Collective. The same on CUDA's stream 0, returning when the result is ready.
  void forward(Arrays<const Value> field, Arrays<Mode> spectrum) {
    core_.run(detail::Direction::forward, field.pointers_, spectrum.pointers_, nullptr);
  }
  void backward(Arrays<const Mode> spectrum, Arrays<Value> field) {
    core_.run(detail::Direction::backward, spectrum.pointers_, field.pointers_, nullptr);
  }

  /// Collective. `backward(multiplier * forward(input))`, with both scalings, in fewer passes and exchanges.
  /// The output has the field's layouts; in place, it is the input. Streams are as for `forward`.
  void convolve(Arrays<const Value> input, MultiplierArrays<Value> multiplier, Arrays<Value> output,
                Streams streams) {
    convolve(input, {Product<Value>{multiplier, output}}, streams);
  }
  void convolve(Arrays<const Value> input, MultiplierArrays<Value> multiplier, Arrays<Value> output) {
    convolve(input, {Product<Value>{multiplier, output}});
  }

  /// Collective. The same for each of `Problem::multipliers`, with one forward transform for all. In place,
  /// the first output is the input.
  void convolve(Arrays<const Value> input, std::initializer_list<Product<Value>> products, Streams streams) {
    convolve_all(input, products, &streams.pointers_);
  }
  void convolve(Arrays<const Value> input, std::initializer_list<Product<Value>> products) {
    convolve_all(input, products, nullptr);
  }
  void convolve(Arrays<const Value> input, const std::vector<Product<Value>>& products, Streams streams) {
    convolve_all(input, products, &streams.pointers_);
  }
  void convolve(Arrays<const Value> input, const std::vector<Product<Value>>& products) {
    convolve_all(input, products, nullptr);
  }

 private:
  template <class Products>
  void convolve_all(Arrays<const Value> input, const Products& products, const detail::Pointers* streams) {
    std::array<detail::Product, max_multipliers> untyped;
    for (std::size_t i = 0; i < products.size() && i < untyped.size(); ++i) {
      const Product<Value>& product = std::data(products)[i];
      untyped[i] = {product.multiplier.pointers_, product.multiplier.element_, product.output.pointers_};
    }
    core_.convolve(input.pointers_, untyped.data(), products.size(), streams);
  }

  detail::Plan core_;
};

}  // namespace hyfft
