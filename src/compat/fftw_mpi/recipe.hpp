#pragma once

#include <dtfft/options.hpp>
#include <optional>
#include <string>
#include <vector>

#include "compat/fftw_mpi/request.hpp"
#include "compat/fftw_mpi/slabs.hpp"

// A Request in dtfft's terms.
namespace dtfft::fftw_mpi {

/// How one of FFTW's two arrays is divided and stored.
struct Distribution {
  int divided_axis = 0;     ///< 0 for n0, and 1 for n1.
  Index block = 0;          ///< The length of a full slab.
  bool is_swapped = false;  ///< Whether n1 varies more slowly than n0.

  friend bool operator==(const Distribution&, const Distribution&) = default;
};

/// All that a dtfft plan is made from, which is the same on every rank. A transform and its inverse share one.
struct Recipe {
  Dims dims;
  Kind kind = Kind::c2c;
  Precision precision = Precision::float64;
  std::vector<Transform> transforms;
  Index batch = 1;
  Distribution physical;
  Distribution spectral;
  bool in_place = false;
  bool preserve_input = true;
  int threads = 1;
  std::string environment;  ///< dtfft's variables.

  friend bool operator==(const Recipe&, const Recipe&) = default;

  /// The bytes of one element.
  [[nodiscard]] Index element_bytes(Space space) const;

  /// That of the first of the interleaved fields, with the size of the whole array.
  [[nodiscard]] Layout layout(Space space, Place place) const;

  /// The bytes of a rank's larger array.
  [[nodiscard]] Index array_bytes(Place place) const;

  /// Rank 0 always has full slabs.
  [[nodiscard]] Index largest_array_bytes() const { return array_bytes({.rank = 0}); }

  [[nodiscard]] Options options(Place place) const;
};

/// Why dtfft cannot run a request, if it cannot. It reads as the end of a sentence that has "because".
std::optional<std::string> obstacle_to(const Request& request);

/// The rest are for requests without an obstacle. This one is collective.
Recipe recipe_for(const Request& request, int threads);

Operation operation_for(const Request& request);

}  // namespace dtfft::fftw_mpi
