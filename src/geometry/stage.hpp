#pragma once

#include <dtfft/options.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "geometry/piece.hpp"

namespace dtfft::detail {

/// One thing that a Stage does to its data.
struct Op {
  enum class Type {
    transform,
    multiply,  ///< By the Stage's multiplier.
    spread,    ///< Makes the input of the complex FFT that stands for a real-to-real transform on a GPU.
    collect,   ///< Makes the transform's result from that FFT's output.
  };

  Type type = Type::transform;
  int axis = 0;
  Transform transform = Transform::dft;
  Direction direction = Direction::forward;
  bool halves = false;  ///< Real to complex, or back.
  Index length = 1;

  // Of the full() modes, the first `low` and the last `high` are kept. Between Stages they lie in `slots` places; if
  // that is one more, the place between them is zero.
  Index low = 1;
  Index high = 0;
  Index slots = 1;

  /// `spread` and `collect` take real lines two at a time along this axis, as the parts of one complex line.
  int pair_axis = -1;

  [[nodiscard]] Index full() const { return halves ? length / 2 + 1 : length; }
  [[nodiscard]] bool drops() const { return low + high < full(); }
  [[nodiscard]] bool forward() const { return direction == Direction::forward; }
  [[nodiscard]] bool is_fourier() const { return type == Type::transform && transform == Transform::dft; }

  /// What it makes of elements `in`.
  [[nodiscard]] Element result(Element in) const { return {in.precision, halves ? forward() : in.complex}; }

  /// The length of the complex FFT between `spread` and `collect`.
  [[nodiscard]] Index spread_length() const {
    return transform == Transform::dct1 ? 2 * (length - 1) : (transform == Transform::dst1 ? 2 * (length + 1) : length);
  }

  [[nodiscard]] Op reversed() const {
    Op op = *this;
    op.direction = forward() ? Direction::backward : Direction::forward;
    return op;
  }
};

/// What cuFFT itself reads and writes in a Stage. Callbacks make up any difference from the gather and the scatter.
struct Call {
  Piece in;
  Piece out;
  bool loads = false;
  bool stores = false;
};

/// Local work: gather, apply the Ops in order, scale, scatter. Its Boxes hold all modes of the axes that it
/// transforms. What the gather leaves out is zero, and what the scatter leaves out is dropped. With Ops on a
/// GPU, no Piece reaches past these Boxes: the generated code tests an index only where a Piece is shorter.
struct Stage {
  std::string name;
  Box in_box;
  Box out_box;
  Element in;
  Element out;
  Pieces gather;
  Pieces scatter;
  std::vector<Op> ops{};
  Pieces multiplier{};
  bool real_multiplier = false;
  double scale = 1;
  bool adds = false;  ///< The scatter adds to what is there. Only without Ops.
  std::optional<Call> call{};
};

/// The Copies of a Stage without Ops. Those that read one sender's message stand together.
struct StageCopies {
  std::vector<Copy> copies;
  std::vector<int> senders;  ///< Per Copy; -1 for what no message brings.

  /// The first of a sender's Copies, and how many there are.
  [[nodiscard]] std::pair<int, int> from(int sender) const;
};

StageCopies copies_of(const Stage& stage);

/// The axes that `ops` transform, in order, each once.
std::vector<int> axes_of(const std::vector<Op>& ops);

/// Moves Pieces from the `slots` indices of an Op's axis to its full() ones. The zero slot becomes a zero Piece.
Pieces to_all_modes(const Pieces& pieces, const Op& op);

/// Makes the zero slot of an Op's axis a zero Piece, and leaves the indices as they are.
Pieces with_zero_slot(const Pieces& pieces, const Op& op);

}  // namespace dtfft::detail
