#pragma once

// A missing file ends the compilation at once, whereas thousands of errors would follow an #error.
#if __cplusplus <= 201703L
#include <dtfft needs C++20, so compile with -std=c++20>
#endif

#include <dtfft/export.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace dtfft {

using Index = std::int64_t;

/// {nx, ny, nz} or {nx, ny}. x varies fastest.
using Dims = std::vector<Index>;

enum class Kind { c2c, r2c, r2r };
enum class Precision { float32, float64 };
enum class Direction { forward, backward };
enum class HaloMode { fill, add };
enum class Device { cpu, cuda };

/// Where a field lies. The first three pencils hold spectral elements. The physical pencils hold the elements and the
/// extents of physical space, so that a real-to-complex plan can also transpose real fields.
enum class Space {
  physical,
  spectral,
  x_pencil,
  y_pencil,
  z_pencil,
  physical_x_pencil,
  physical_y_pencil,
  physical_z_pencil,
};

/// The ghost cells that a halo update takes, combined with `|`. If no side is named, all are.
enum class Sides : unsigned {
  x_low = 1,
  x_high = 2,
  y_low = 4,
  y_high = 8,
  z_low = 16,
  z_high = 32,
  x = x_low | x_high,
  y = y_low | y_high,
  z = z_low | z_high,
  all = x | y | z,
  /// Ghost cells beyond a side that is not periodic belong to the rank beside them, and are passed on too.
  walls = 64,
};

constexpr Sides operator|(Sides a, Sides b) {
  return static_cast<Sides>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

/// Reads sizes as people type them: 512x512x256, 512X512X256, 512×512×256 or 512,512,256.
/// Takes one to three sizes, each at least 1.
DTFFT_API Dims parse_dims(std::string_view text);

/// One thing that a plan can do.
struct Operation {
  enum class Type { forward, backward, convolve, transpose, halo_fill, halo_add };

  Type type = Type::forward;
  Space from = Space::physical;  ///< The space of the input.
  Space to = Space::spectral;    ///< The space of the output.

  static constexpr Operation forward() { return {}; }
  static constexpr Operation backward() { return {Type::backward, Space::spectral, Space::physical}; }
  static constexpr Operation convolve() { return {Type::convolve, Space::physical, Space::physical}; }
  static constexpr Operation transpose(Space from, Space to) { return {Type::transpose, from, to}; }
  static constexpr Operation halo(Space space, HaloMode mode) {
    return {mode == HaloMode::fill ? Type::halo_fill : Type::halo_add, space, space};
  }

  friend bool operator==(const Operation&, const Operation&) = default;
};

}  // namespace dtfft
