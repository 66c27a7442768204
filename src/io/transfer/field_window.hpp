#pragma once

#include <vector>

#include "io/transfer/local_field.hpp"
#include "runtime/memory.hpp"

namespace dtfft::detail {

/// Lets the host reach a field on a GPU: one stretch of its memory at a time is mirrored on the host.
class FieldWindow {
 public:
  /// Unless `mirrored`, the host touches the field itself.
  FieldWindow(const LocalField& field, const std::vector<Hyperslab>& stretches, bool mirrored);

  /// This rank's part of a stretch, on the host. With `overwrites`, its values are undefined.
  Patch fetch(const Hyperslab& stretch, bool overwrites);

  /// Copies what was fetched last back to the field.
  void put_back() const;

 private:
  struct Span {
    Index first_byte = 0;  ///< From the field's origin.
    Index bytes = 0;
    bool has_gaps = false;
  };

  [[nodiscard]] Span span_of(const Hyperslab& slab) const;

  Patch field_;
  Device device_;
  bool mirrored_;
  Memory mirror_;
  Span fetched_;
};

}  // namespace dtfft::detail
