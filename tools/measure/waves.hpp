#pragma once

#include <dtfft/options.hpp>

#include "cli/spec.hpp"
#include "measure/pattern.hpp"

namespace dtfft::cli {

/// An input, and the output that it must give.
struct Answer {
  Pattern in;
  Pattern out;
};

/// A sum of plane waves with seeded amplitudes. The field is summed from the definition of each transform, in long
/// double and with no FFT, so forward and backward each have an answer that does not depend on the other.
class Waves {
 public:
  /// Honours transforms, modes, support, normalize, batch and multiplier.
  Waves(const TransformSpec& spec, const Options& options, const Layout& physical, const Layout& spectral);

  [[nodiscard]] Answer forward() const;
  [[nodiscard]] Answer backward() const;
  [[nodiscard]] Answer convolution() const;  ///< With multiplier().
  [[nodiscard]] Pattern multiplier() const;
  [[nodiscard]] Answer transpose(const Layout& from, const Layout& to) const;

 private:
  TransformSpec spec_;
  Options options_;
  Pattern field_;  ///< What backward makes of the amplitudes.
  Pattern amplitudes_;
  Pattern input_;     ///< The field, but on an axis with `support` only some of its points.
  Pattern spectrum_;  ///< The amplitudes of that.
  Pattern filter_;
  double forward_gain_ = 1;
  double backward_gain_ = 1;
};

}  // namespace dtfft::cli
