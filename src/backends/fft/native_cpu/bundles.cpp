#include "backends/fft/native_cpu/bundles.hpp"

#include <algorithm>

namespace dtfft::detail::cpu {
namespace {

/// The grid into which the edges of Views cut the lines.
class BundleGrid {
 public:
  BundleGrid(const Stage& stage, int axis, const LineAxes& across) : axis_(axis), across_(across) {
    for (int i = 0; i < 3; ++i) {
      find_edges(stage, across[i], edges_[i]);
    }
    const Operand* const multiplier = stage.multiplier();
    Bundle empty{.lines = stage.input.box.with(axis, 0, 1),
                 .input = {stage.input.element, stage.input.stored()},
                 .output = {stage.output.element, stage.output.stored()},
                 .multiplier = {multiplier == nullptr ? Element{} : multiplier->element}};
    bundles_.assign(cells(0) * cells(1) * cells(2), empty);
    for (Index number = 0; number < std::ssize(bundles_); ++number) {
      Index rest = number;
      for (int i = 0; i < 3; rest /= cells(i++)) {
        const Index* const edge = &edges_[i][rest % cells(i)];
        bundles_[number].lines = bundles_[number].lines.with(across[i], edge[0], edge[1] - edge[0]);
      }
    }
    add(stage.input, &Bundle::input);
    add(stage.output, &Bundle::output);
    if (multiplier != nullptr) {
      add(*multiplier, &Bundle::multiplier);
    }
    std::erase_if(bundles_, [](const Bundle& bundle) { return bundle.output.pieces.empty(); });
  }

  std::vector<Bundle> bundles() && { return std::move(bundles_); }

 private:
  [[nodiscard]] Index cells(int i) const { return std::ssize(edges_[i]) - 1; }

  static void find_edges(const Stage& stage, int axis, std::vector<Index>& edges) {
    const Box& whole = stage.input.box;
    edges = {whole.start[axis], whole.end(axis)};
    for (const Operand* operand : stage.operands()) {
      for (const View& view : operand->views) {
        for (const Index edge : {view.box.start[axis], view.box.end(axis)}) {
          edges.push_back(std::clamp(edge, whole.start[axis], whole.end(axis)));
        }
      }
    }
    std::sort(edges.begin(), edges.end());
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  }

  [[nodiscard]] LinePiece piece_of(const View& view, const Operand& operand) const {
    const Index bytes = operand.stored().bytes();
    LinePiece piece{.first = view.box.start[axis_] - operand.box.start[axis_],
                    .count = view.box.count[axis_],
                    .area = view.location.area,
                    .offset = view.location.offset * bytes,
                    .step = view.location.stride[axis_] * bytes};
    for (int i = 0; i < 3; ++i) {
      piece.stride[i] = view.box.count[across_[i]] == 1 && i > 0 ? 0 : view.location.stride[across_[i]] * bytes;
      piece.offset -= view.box.start[across_[i]] * piece.stride[i];
    }
    return piece;
  }

  void add(const Operand& operand, BundleSide Bundle::*side) {
    for (const View& view : clipped(operand.views, operand.box)) {
      const auto cell_at = [&](int i, Index edge) {
        return std::min<Index>(std::lower_bound(edges_[i].begin(), edges_[i].end(), edge) - edges_[i].begin(),
                               cells(i));
      };
      const auto first = [&](int i) { return cell_at(i, view.box.start[across_[i]]); };
      const auto end = [&](int i) { return view.zero ? 0 : cell_at(i, view.box.end(across_[i])); };
      for (Index k = first(2); k < end(2); ++k) {
        for (Index j = first(1); j < end(1); ++j) {
          for (Index i = first(0); i < end(0); ++i) {
            (bundles_[i + cells(0) * (j + cells(1) * k)].*side).pieces.push_back(piece_of(view, operand));
          }
        }
      }
    }
    for (Bundle& bundle : bundles_) {
      find_gaps(bundle.*side, operand.box.count[axis_]);
    }
  }

  static void find_gaps(BundleSide& side, Index length) {
    std::sort(side.pieces.begin(), side.pieces.end(),
              [](const LinePiece& a, const LinePiece& b) { return a.first < b.first; });
    Index covered = 0;
    for (const LinePiece& piece : side.pieces) {
      if (piece.first > covered) {
        side.gaps.emplace_back(covered, piece.first - covered);
      }
      covered = piece.first + piece.count;
    }
    if (covered < length) {
      side.gaps.emplace_back(covered, length - covered);
    }
  }

  int axis_;
  LineAxes across_;
  std::array<std::vector<Index>, 3> edges_;
  std::vector<Bundle> bundles_;
};

}  // namespace

std::vector<Bundle> bundles_of(const Stage& stage, int axis, const LineAxes& across) {
  return BundleGrid(stage, axis, across).bundles();
}

}  // namespace dtfft::detail::cpu
