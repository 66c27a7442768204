#include "backends/fft/native_cpu/bundles.hpp"

#include <algorithm>

namespace dtfft::detail::cpu {
namespace {

/// The grid into which the edges of Views cut the lines.
class BundleGrid {
 public:
  BundleGrid(const Box& whole, const std::vector<const Operand*>& operands, int axis, const LineAxes& across)
      : axis_(axis), across_(across) {
    for (int i = 0; i < 3; ++i) {
      find_edges(whole, operands, across[i], edges_[i]);
    }
    bundles_.assign(cells(0) * cells(1) * cells(2), {whole.with(axis, 0, 1), {}});
    for (Index number = 0; number < std::ssize(bundles_); ++number) {
      Index rest = number;
      for (int i = 0; i < 3; rest /= cells(i++)) {
        const Index* const edge = &edges_[i][rest % cells(i)];
        bundles_[number].lines = bundles_[number].lines.with(across[i], edge[0], edge[1] - edge[0]);
      }
    }
    for (const Operand* operand : operands) {
      add(*operand);
    }
  }

  std::vector<ManySidedBundle> bundles() && { return std::move(bundles_); }

 private:
  [[nodiscard]] Index cells(int i) const { return std::ssize(edges_[i]) - 1; }

  static void find_edges(const Box& whole, const std::vector<const Operand*>& operands, int axis,
                         std::vector<Index>& edges) {
    edges = {whole.start[axis], whole.end(axis)};
    for (const Operand* operand : operands) {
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

  void add(const Operand& operand) {
    for (ManySidedBundle& bundle : bundles_) {
      bundle.sides.push_back({operand.element, operand.stored()});
    }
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
            bundles_[i + cells(0) * (j + cells(1) * k)].sides.back().pieces.push_back(piece_of(view, operand));
          }
        }
      }
    }
    for (ManySidedBundle& bundle : bundles_) {
      find_gaps(bundle.sides.back(), operand.box.count[axis_]);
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
  std::vector<ManySidedBundle> bundles_;
};

}  // namespace

std::vector<ManySidedBundle> bundles_of(const Box& whole, const std::vector<const Operand*>& operands, int axis,
                                        const LineAxes& across) {
  return BundleGrid(whole, operands, axis, across).bundles();
}

std::vector<Bundle> bundles_of(const Stage& stage, int axis, const LineAxes& across) {
  std::vector<Bundle> bundles;
  for (auto& [lines, sides] : bundles_of(stage.input.box, {&stage.input, &stage.output}, axis, across)) {
    if (!sides[1].pieces.empty()) {
      bundles.push_back({lines, std::move(sides[0]), std::move(sides[1])});
    }
  }
  return bundles;
}

}  // namespace dtfft::detail::cpu
