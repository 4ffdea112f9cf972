// Breaks a step that no single kernel can do into a sequence of simpler steps.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/compose/sequence.hpp"
#include "kernels/device/part.hpp"
#include "kernels/device/step.hpp"

namespace hyfft::compose {

/// All of a tile, and where each of its pieces is.
struct TileOperand {
  Pieces pieces;
  std::vector<Sequence::Place> places;

  static TileOperand workspace(Element element, const Piece& piece, const Sequence::Place& place);

  [[nodiscard]] const Coordinates& strides() const { return pieces.list.front().strides; }
  [[nodiscard]] Index bytes() const { return pieces.list.front().box.volume() * size_of(pieces.element); }
  [[nodiscard]] bool is_scratch() const { return places[0].base == Sequence::Place::Base::scratch; }
};

struct Composer {
  Composer(const Part& on, const StepShape& step, const KernelChoice& chosen);

  /// A dense array at the next free place in the scratch. The sequence reserves that place only when `claim`
  /// is called.
  [[nodiscard]] TileOperand in_scratch(Element element, const Block& box, const Order& order) const;
  TileOperand claim(TileOperand tile);

  /// The step's transform between other arrays, with no scale, pruning, padding, four-step twiddle or
  /// multipliers.
  [[nodiscard]] StepShape transform(const TileOperand& from, const TileOperand& to) const;

  void add_step(const StepShape& step, const TileOperand& from, const TileOperand& to);
  /// At most one of the tiles may have narrow pieces, and a narrow piece of reals must be stored from a
  /// single piece.
  void add_copy(const TileOperand& from, const TileOperand& to, double scale);

  const Part& part;
  const StepShape& shape;
  const KernelChoice& choice;
  TileOperand load;
  TileOperand store;
  std::unique_ptr<Sequence> sequence = std::make_unique<Sequence>();
};

/// Nothing unless one call of an FFT library does all of the step.
std::optional<TransformShape> library_call(const StepShape& shape);

/// A plain Fourier transform: a library's calls, with copies around them.
void add_library_calls(Composer& composer);

/// Two steps: one along `axis` alone, which loads or stores the field, and one along the other axes.
void add_axis_and_rest(Composer& composer, int axis);

// Each of these is for a step along one axis.
void add_pruned(Composer& composer);
void add_padded(Composer& composer);
void add_cosines_or_sines(Composer& composer);
void add_with_twiddle(Composer& composer);
/// A real transform of odd length as a complex one of that length.
void add_real_as_complex(Composer& composer);

/// The same step into scratch at full precision, and a copy from there.
void add_through_scratch(Composer& composer);

/// Applies one of those, or `add_library_calls`, to each slice of the step.
void add_in_slices(Composer& composer, void (*add)(Composer&));

/// The number of fields in the tile's batch, times its extents along axes of kind `none`.
Index count_independent_fields(const StepShape& shape);
/// A real transform of odd length, arranged so that no real call of the library has lines of two such fields.
void add_unpaired(Composer& composer);

void add_convolution(Composer& composer);

}  // namespace hyfft::compose
