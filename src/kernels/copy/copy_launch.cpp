#include "kernels/copy/copy_launch.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstdlib>
#include <limits>
#include <map>

namespace dtfft::detail {
namespace {

constexpr int widest_access = 16;

/// Skewing lengthens every row by up to a sector, which only rows of this many sectors make up for.
constexpr int shortest_skewed_row = 8;

void append_nests(const Copy& copy, Index largest, std::vector<Copy>& nests) {
  for (std::vector<Copy> pending{copy}; !pending.empty();) {
    Copy nest = canonical(pending.back());
    pending.pop_back();
    if (product(nest.count) <= largest) {
      nests.push_back(with_source_axis_second(nest));
      continue;
    }
    const auto longest = std::max_element(nest.count.begin(), nest.count.end()) - nest.count.begin();
    const auto half = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(nest.count[longest] - 1)));
    Copy upper = nest;
    nest.count[longest] = half;
    upper.count[longest] -= half;
    upper.from.offset += half * nest.from.stride[longest];
    upper.to.offset += half * nest.to.stride[longest];
    pending.insert(pending.end(), {upper, nest});
  }
}

bool rows_start_at_multiples(const Location& location, Index multiple) {
  return location.offset % multiple == 0 && std::all_of(location.stride.begin() + 1, location.stride.end(),
                                                        [&](Index step) { return step % multiple == 0; });
}

int widest_unit(const CopyList& list) {
  int unit = widest_access / list.element.bytes();
  for (const Copy& nest : list.nests) {
    while (unit > 1 && !(nest.from.stride[0] == 1 && nest.to.stride[0] == 1 && nest.count[0] % unit == 0 &&
                         rows_start_at_multiples(nest.from, unit) && rows_start_at_multiples(nest.to, unit))) {
      unit /= 2;
    }
  }
  return unit;
}

/// The side of a tile along the target's rows.
int tile_length(const CopyList& list, int tile) {
  Index length = 1;
  Index width = 1;
  for (const Copy& nest : list.nests) {
    if (transposes(nest)) {
      length = std::max(length, nest.count[0]);
      width = std::max(width, nest.count[1]);
    }
  }
  const int side = std::min(tile, static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min(length, width)))));
  return length < width ? side : tile * tile / side;
}

bool gains_from_skew(const CopyList& list) {
  const Index sector = sector_bytes / list.element.bytes();
  bool unaligned = false;
  for (const Copy& nest : list.nests) {
    if (nest.to.stride[0] != 1 || nest.count[0] < shortest_skewed_row * sector) {
      return false;
    }
    unaligned = unaligned || !rows_start_at_multiples(nest.to, sector);
  }
  return unaligned;
}

/// Assignments for the fields on which all Parts agree.
std::string common_fields(const std::vector<Part>& parts) {
  std::string text;
  const auto fix = [&](const std::string& name, auto field) {
    if (std::all_of(parts.begin(), parts.end(), [&](const Part& part) { return field(part) == field(parts[0]); })) {
      text += fmt::format("    part.{} = {};\n", name, field(parts[0]));
    }
  };
  const auto fix_member = [&](const char* name, auto member) { fix(name, [&](const Part& p) { return p.*member; }); };
  for (int i = 0; i < 4; ++i) {
    fix(fmt::format("from_stride[{}]", i), [&](const Part& p) { return p.from_stride[i]; });
    fix(fmt::format("to_stride[{}]", i), [&](const Part& p) { return p.to_stride[i]; });
  }
  for (int i = 0; i < 3; ++i) {
    fix(fmt::format("extent[{}].value", i), [&](const Part& p) { return p.extent[i].value; });
    fix(fmt::format("extent[{}].magic", i), [&](const Part& p) { return p.extent[i].magic; });
    fix(fmt::format("extent[{}].shift", i), [&](const Part& p) { return p.extent[i].shift; });
  }
  fix("count[0]", [](const Part& p) { return p.count[0]; });
  fix("count[1]", [](const Part& p) { return p.count[1]; });
  fix_member("from_offset", &Part::from_offset);
  fix_member("to_offset", &Part::to_offset);
  fix_member("end", &Part::end);
  fix_member("first_tile", &Part::first_tile);
  fix_member("tiles", &Part::tiles);
  fix_member("from_area", &Part::from_area);
  fix_member("to_area", &Part::to_area);
  fix_member("adds", &Part::adds);
  fix_member("zeroes", &Part::zeroes);
  fix_member("staged", &Part::staged);
  fix_member("source_first", &Part::source_first);
  return text;
}

/// Makes a kernel read the other precision. Doubles are aligned no better than the floats that they become.
std::string converting_read(const CopyList& list, const KernelShape& shape) {
  const bool narrows = list.element.precision == Precision::float32;
  return fmt::format(R"(#include "convert.cuh"
template <>
__device__ Spec::Unit dtfft::detail::Mover<Spec>::read(const Digits& digits) const {{
  return read_converted<dtfft::detail::Unit<{}, {}, {}>>(*this, digits);
}}
)",
                     narrows ? "double" : "float", shape.unit * (list.element.complex ? 2 : 1),
                     narrows ? std::max(shape.alignment, 8) : shape.alignment / 2);
}

}  // namespace

int argument_areas(std::size_t areas) {
  constexpr std::size_t fewest = 16;
  return areas > most_argument_areas ? 0 : static_cast<int>(std::bit_ceil(std::max(areas, fewest)));
}

CopyList::CopyList(std::span<const Copy> copies, Element type, Index largest) : element(type), first_nest{0} {
  for (const Copy& copy : copies) {
    if (product(copy.count) > 0) {
      append_nests(copy, largest, nests);
    }
    first_nest.push_back(static_cast<int>(nests.size()));
    elements += product(copy.count);
  }
  std::map<int, int> places;
  for (Copy& nest : nests) {
    for (int* area : {&nest.from.area, &nest.to.area}) {
      const auto [place, is_new] = places.emplace(*area, static_cast<int>(areas.size()));
      if (is_new) {
        areas.push_back(*area);
      }
      *area = place->second;
    }
  }
}

bool transposes(const Copy& nest) { return source_axis(nest) != 0; }

KernelShape general_shape(Element element, const KernelChoice& choice) {
  return {choice, choice.tile, 1, element.real_bytes(), 1, choice.family == Family::tiled, false};
}

KernelShape fitted_shape(const CopyList& list, const KernelChoice& choice) {
  KernelShape shape = general_shape(list.element, choice);
  shape.stages = shape.stages && std::any_of(list.nests.begin(), list.nests.end(), transposes);
  if (!list.is_large()) {
    return shape;
  }
  shape.specialised = true;
  shape.length = shape.stages ? tile_length(list, choice.tile) : choice.tile;
  shape.unit = shape.stages ? 1 : widest_unit(list);
  shape.alignment = shape.unit * list.element.bytes();
  if (gains_from_skew(list) && shape.length >= sector_bytes / shape.alignment) {
    shape.skew = sector_bytes / shape.alignment;
  }
  return shape;
}

Divisor make_divisor(Index value) {
  const auto divisor = static_cast<std::uint64_t>(value);
  const auto shift = static_cast<unsigned>(std::bit_width(divisor - 1));
  const std::uint64_t magic = ((std::bit_ceil(divisor) - divisor) << 32) / divisor + 1;
  return {static_cast<unsigned>(divisor), std::has_single_bit(divisor) ? 0 : static_cast<unsigned>(magic), shift};
}

Part make_part(const Copy& nest, const KernelShape& shape) {
  Part part{};
  part.from_area = nest.from.area;
  part.to_area = nest.to.area;
  part.from_offset = nest.from.offset / shape.unit;
  part.to_offset = nest.to.offset / shape.unit;
  part.adds = nest.write == Write::add ? 1 : 0;
  part.zeroes = nest.write == Write::zero ? 1 : 0;
  for (int axis = 0; axis < axis_count; ++axis) {
    part.from_stride[axis] = nest.from.stride[axis] / (axis == 0 ? 1 : shape.unit);
    part.to_stride[axis] = nest.to.stride[axis] / (axis == 0 ? 1 : shape.unit);
  }
  Point extent = nest.count;
  extent[0] /= shape.unit;
  part.count[0] = static_cast<unsigned>(extent[0]);
  part.count[1] = static_cast<unsigned>(extent[1]);
  extent[0] = round_up(extent[0] + shape.skew - 1, shape.skew);

  const Index area = Index{shape.choice.tile} * shape.choice.tile;
  if (shape.stages && transposes(nest)) {
    part.staged = 1;
    extent[0] = ceil_div(extent[0], shape.length);
    extent[1] = ceil_div(extent[1], area / shape.length);
    // Going along the shorter side first keeps a tile close in time to all its neighbours, whose sectors it shares.
    if (extent[1] < extent[0]) {
      part.source_first = 1;
      std::swap(extent[0], extent[1]);
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    part.extent[axis] = make_divisor(extent[axis]);
  }
  part.end = static_cast<unsigned>(product(extent));
  part.tiles = static_cast<unsigned>(ceil_div(part.end, part.staged != 0 ? 1 : area));
  return part;
}

CopyLaunch::CopyLaunch(const CopyList& list, const KernelShape& kernel_shape) : shape(kernel_shape), first_part{0} {
  std::vector<Part> whole;
  Index tiles = 0;
  for (const Copy& nest : list.nests) {
    whole.push_back(make_part(nest, shape));
    tiles += whole.back().tiles;
    blocks_per_part = std::max<Index>(blocks_per_part, whole.back().tiles);
  }
  // Either way at most one block in five finds nothing to do.
  if (4 * blocks_per_part * std::ssize(whole) > 5 * tiles) {
    blocks_per_part = ceil_div(tiles, 4 * std::ssize(whole));
  }
  for (std::size_t copy = 0; copy + 1 < list.first_nest.size(); ++copy) {
    for (int nest = list.first_nest[copy]; nest < list.first_nest[copy + 1]; ++nest) {
      for (Part part = whole[nest]; part.first_tile < part.tiles; part.first_tile += blocks_per_part) {
        parts.push_back(part);
      }
    }
    first_part.push_back(static_cast<int>(parts.size()));
  }
}

bool fits_32_bits(const CopyList& list) {
  return std::all_of(list.nests.begin(), list.nests.end(), [](const Copy& nest) {
    Index reach = 0;
    for (int axis = 0; axis < axis_count; ++axis) {
      reach += (nest.count[axis] - 1) * std::max(std::abs(nest.from.stride[axis]), std::abs(nest.to.stride[axis]));
    }
    return reach <= std::numeric_limits<int>::max();
  });
}

std::string copy_source(const CopyList& list, const CopyLaunch& launch, bool scales) {
  const KernelShape& shape = launch.shape;
  const KernelChoice& choice = shape.choice;
  const std::string real = list.element.precision == Precision::float32 ? "float" : "double";
  const int word_reals = shape.alignment / list.element.real_bytes();
  return fmt::format(R"(#include "copy.cuh"
using namespace dtfft::detail;
struct Spec {{
  using Real = {};
  using Unit = dtfft::detail::Unit<Real, {}, {}>;
  using Word = {};
  using Offset = {};
  static constexpr int tile = {}, rows = {}, padding = {}, length = {}, skew = {};
  static constexpr bool stages = {}, scales = {};
  __device__ static void specialise([[maybe_unused]] Part& part) {{
{}  }}
}};
{}extern "C" __global__ void __launch_bounds__(Spec::tile * Spec::rows)
copy(const __grid_constant__ Areas<{}> areas, const Part* __restrict__ parts, Divisor part_count, double scale) {{
  __shared__ Spec::Unit shared[Spec::stages ? Spec::tile * (Spec::tile + Spec::padding) : 1];
  run_copies<Spec>(areas.address, parts, part_count, scale, shared);
}}
)",
                     real, shape.unit * (list.element.complex ? 2 : 1), shape.alignment,
                     word_reals == 1 ? real : fmt::format("{}{}", real, word_reals),
                     shape.specialised && fits_32_bits(list) ? "int" : "long long", choice.tile, choice.rows,
                     shape.stages ? choice.padding : 0, shape.length, shape.skew, shape.stages,
                     scales || !shape.specialised, shape.specialised ? common_fields(launch.parts) : "",
                     list.converts ? converting_read(list, shape) : "", argument_areas(list.areas.size()));
}

}  // namespace dtfft::detail
