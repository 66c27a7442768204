#include "geometry/decomposition.hpp"

#include <utility>

namespace dtfft::detail {
namespace {

/// The axes that P and Q cut, for pencils along `axis`.
constexpr std::array<int, 2> cut_axes(int axis) { return {axis == 0 ? 1 : 0, axis == 2 ? 1 : 2}; }

/// The part that holds `index`, when Box::part() cuts `extent` into `parts`, none of them empty.
int part_holding(Index index, Index extent, Index parts) {
  const Index shortest = extent / parts;
  const Index in_longer_parts = extent % parts * (shortest + 1);
  return static_cast<int>(index < in_longer_parts ? index / (shortest + 1)
                                                  : extent % parts + (index - in_longer_parts) / shortest);
}

}  // namespace

Box pencil(int axis, const Point& extents, Grid grid, int rank) {
  const auto [by_p, by_q] = cut_axes(axis);
  return Box{{}, extents}.part(by_p, rank % grid.p, grid.p).part(by_q, rank / grid.p, grid.q);
}

Decomposition Decomposition::pencils(int axis, const Point& extents, Grid grid) {
  const auto cut = [&](int cut_axis, int ranks) {
    const auto parts = static_cast<int>(std::min<Index>(ranks, extents[cut_axis]));
    return parts == 1 ? Cut{} : Cut{cut_axis, parts};
  };
  const auto [by_p, by_q] = cut_axes(axis);
  return Decomposition(Regular{extents, grid, {cut(by_p, grid.p), cut(by_q, grid.q)}});
}

Decomposition::Decomposition(Boxes boxes) : listed_(std::make_shared<const Boxes>(std::move(boxes))) {}

int Decomposition::ranks() const {
  return listed_ ? static_cast<int>(listed_->size()) : regular_.grid.p * regular_.grid.q;
}

Box Decomposition::operator[](int rank) const {
  if (listed_) {
    return (*listed_)[rank];
  }
  const auto& [by_p, by_q] = regular_.cuts;
  const int p = rank % regular_.grid.p;
  const int q = rank / regular_.grid.p;
  if (p >= by_p.parts || q >= by_q.parts) {
    return {};
  }
  return Box{{}, regular_.extents}.part(by_p.axis, p, by_p.parts).part(by_q.axis, q, by_q.parts);
}

std::vector<int> Decomposition::owners_of(const Box& box) const {
  std::vector<int> owners;
  if (listed_) {
    for (int rank = 0; rank < ranks(); ++rank) {
      if (!intersect((*listed_)[rank], box).empty()) {
        owners.push_back(rank);
      }
    }
    return owners;
  }
  const Box inside = intersect(box, {{}, regular_.extents});
  if (inside.empty()) {
    return owners;
  }
  const auto parts_met = [&](const Cut& cut) {
    const Index extent = regular_.extents[cut.axis];
    return std::pair(part_holding(inside.start[cut.axis], extent, cut.parts),
                     part_holding(inside.end(cut.axis) - 1, extent, cut.parts));
  };
  const auto [first_p, last_p] = parts_met(regular_.cuts[0]);
  const auto [first_q, last_q] = parts_met(regular_.cuts[1]);
  for (int q = first_q; q <= last_q; ++q) {
    for (int p = first_p; p <= last_p; ++p) {
      owners.push_back(p + q * regular_.grid.p);
    }
  }
  return owners;
}

bool Decomposition::holds_whole(int axis, Index extent) const {
  const auto is_whole = [&](const Box& box) { return box.empty() || box.count[axis] == extent; };
  if (listed_) {
    return std::all_of(listed_->begin(), listed_->end(), is_whole);
  }
  return regular_.extents[axis] == extent && is_whole((*this)[0]);
}

Decomposition Decomposition::resized(int axis, Index extent) const {
  if (!listed_) {
    Regular regular = regular_;
    regular.extents[axis] = extent;
    return Decomposition(regular);
  }
  Boxes boxes = *listed_;
  for (Box& box : boxes) {
    box.count[axis] = box.empty() ? 0 : extent;
  }
  return Decomposition(std::move(boxes));
}

std::string Decomposition::bytes() const {
  std::string all;
  for (int rank = 0; rank < ranks(); ++rank) {
    const Box box = (*this)[rank];
    all.append(reinterpret_cast<const char*>(&box), sizeof box);
  }
  return all;
}

bool operator==(const Decomposition& a, const Decomposition& b) {
  if (!a.listed_ && !b.listed_) {
    return a.regular_ == b.regular_;
  }
  for (int rank = 0; rank < a.ranks(); ++rank) {
    if (a[rank] != b[rank]) {
      return false;
    }
  }
  return true;
}

}  // namespace dtfft::detail
