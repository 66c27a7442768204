#pragma once

#include <span>
#include <string>
#include <vector>

#include "geometry/copy.hpp"
#include "kernels/copy/copy_part.cuh"
#include "kernels/copy/kernel_choice.hpp"

// From a list of Copies and a KernelChoice to a kernel's source and arguments. None of it needs a GPU.
namespace dtfft::detail {

constexpr int sector_bytes = 32;

/// What CUDA 12.0 allows the arguments of a kernel.
constexpr Index most_argument_bytes = 4096;

/// The most Areas that stand among the arguments of a kernel.
constexpr int most_argument_areas = 256;

/// The `count` of the struct Areas for so many. It is rounded up, so that Stages and ranks share their kernels.
/// It is 0 if they are too many, and the kernel then finds their addresses in an AreaTable.
int argument_areas(std::size_t areas);

/// A list of Copies as the kernels see it.
struct CopyList {
  /// A nest of more than `largest` elements is cut in two, which keeps the numbers of its elements within 32 bits.
  CopyList(std::span<const Copy> copies, Element type, Index largest = Index{1} << 30);

  Element element;              ///< Of the targets.
  bool converts = false;        ///< Whether the sources have the other precision. Such a list does not add.
  std::vector<Copy> nests;      ///< Canonical, but with the source's densest axis second if it is not first.
  std::vector<int> first_nest;  ///< Of each Copy, and then their number.
  std::vector<int> areas;       ///< Those in use. The nests name them by their place here.
  Index elements = 0;

  [[nodiscard]] Index bytes() const { return elements * element.bytes(); }

  /// Whether a kernel of its own gains enough. Smaller lists take about as long as their launch, and share kernels.
  [[nodiscard]] bool is_large() const { return bytes() >= Index{2} << 20; }
};

/// Whether one of a CopyList's nests reads along another axis than it writes.
bool transposes(const Copy& nest);

/// A KernelChoice, fitted to a list.
struct KernelShape {
  KernelChoice choice;
  int length = 0;       ///< Of a staged tile, along the target's rows. Thin Copies get a long tile of the same area.
  int unit = 1;         ///< Elements that a thread moves as one.
  int alignment = 0;    ///< Bytes, that the areas must start on.
  int skew = 1;         ///< Stores start at multiples of this many units.
  bool stages = false;  ///< Whether any Copy goes through shared memory.
  bool specialised = false;
};

/// A shape that runs any list on any pointers.
KernelShape general_shape(Element element, const KernelChoice& choice);

/// The fastest shape for this list.
KernelShape fitted_shape(const CopyList& list, const KernelChoice& choice);

Divisor make_divisor(Index value);

/// One of a CopyList's nests, with all its tiles.
Part make_part(const Copy& nest, const KernelShape& shape);

/// A launch has the same number of blocks for each Part, so a Copy that is much larger than others is several Parts.
struct CopyLaunch {
  CopyLaunch(const CopyList& list, const KernelShape& kernel_shape);

  KernelShape shape;
  std::vector<Part> parts;
  std::vector<int> first_part;  ///< Of each Copy, and then their number.
  Index blocks_per_part = 0;
};

/// Whether the distance between any two units of one Part fits 32 bits.
bool fits_32_bits(const CopyList& list);

/// The source of a kernel `copy(Areas, const Part*, Divisor part_count, double scale)`.
std::string copy_source(const CopyList& list, const CopyLaunch& launch, bool scales);

}  // namespace dtfft::detail
