#pragma once

#include <optional>
#include <string>
#include <vector>

#include "geometry/stage.hpp"
#include "kernels/pointwise/real_to_real.hpp"

// The maps around cuFFT's cosine and sine transforms, and the product of its convolutions, get a generated kernel of
// their own. cuFFT's callbacks are made from the same source.
namespace dtfft::detail {

/// The code finds an element's View by comparisons, which cost more than a Copy beyond this many.
constexpr std::size_t most_pointwise_views = 24;

/// What a library's transform believes that it reads and writes, while callbacks load and store for it.
struct TransformArrays {
  View in;
  View out;
};

/// CUDA source for the pointwise steps of a Stage, which reads and writes its Views by index. The Stage may have a
/// RealToRealMap and then a Multiply. No View may reach past its Box, since an index is tested only where a View is
/// shorter. The source holds numbers alone, never a user's text.
class PointwiseSource {
 public:
  static constexpr int threads = 256;
  static constexpr int per_thread = 4;

  explicit PointwiseSource(const Stage& stage, const std::optional<TransformArrays>& transform = {});

  /// The place in an Area from which the code counts. So Slices that differ only in their place have the same code.
  struct Origin {
    int area;
    Index elements;
    Index bytes;
  };

  /// The addresses that the code expects in its table. That of the real-to-real map follows them.
  [[nodiscard]] const std::vector<Origin>& origins() const { return origins_; }

  /// Empty unless the Stage spreads or collects.
  [[nodiscard]] const std::vector<MapRow>& map_rows() const { return map_rows_; }

  /// All that those rows depend on.
  [[nodiscard]] const std::string& map_key() const { return map_key_; }

  /// The kernel `elementwise`, which does all of a Stage that calls no FFT, and the elements that it counts.
  [[nodiscard]] std::string elementwise() const;
  [[nodiscard]] Index volume() const { return walked_.box.volume(); }

  /// The callbacks `load_element` and `store_element` of a transform.
  [[nodiscard]] std::string load_callback() const;
  [[nodiscard]] std::string store_callback() const;

 private:
  [[nodiscard]] std::string locator(const char* name, const Views& views, const Box& box) const;
  [[nodiscard]] bool fits_int() const;
  [[nodiscard]] std::string constants() const;
  [[nodiscard]] std::string preamble() const;

  Stage stage_;
  std::optional<RealToRealMap> map_;
  std::optional<TransformArrays> transform_;
  View walked_;  ///< What the kernel counts through, or what the transform writes.
  std::vector<Origin> origins_;
  std::vector<MapRow> map_rows_;
  std::string map_key_;
};

}  // namespace dtfft::detail
