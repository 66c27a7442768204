#pragma once

#include "support/oracle.hpp"
#include "support/random.hpp"

namespace dtfft::test {

/// Gives `problem` a caller's Layout for each of `spaces`: Boxes by recursive bisection, dealt to the ranks in any
/// order, some of them empty, with permuted, padded and negative strides. All ranks pass the same seed.
void add_random_layouts(Problem& problem, const std::vector<Space>& spaces, std::uint64_t seed, int rank, int ranks);

/// Gives physical and spectral space the x- and z-pencils of the problem's grid, or slabs without one. An order such as
/// "xzy" names the axes from the fastest on, and each "+" after it pads the rows by an element. An empty one leaves
/// the space to the plan.
void add_ordered_layouts(Problem& problem, const std::array<std::string, 2>& orders, int rank, int ranks);

/// A Box that lies in memory without gaps, x fastest.
Layout dense_layout(const Triple& start, const Triple& count);

}  // namespace dtfft::test
