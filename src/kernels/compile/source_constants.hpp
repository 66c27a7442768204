#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <dtfft/types.hpp>
#include <span>
#include <string>
#include <string_view>

namespace dtfft::detail {

inline std::string real_type(Precision precision) { return precision == Precision::float32 ? "float" : "double"; }

/// Writes the members of a struct through which generated source specialises a kernel's template.
class SourceConstants {
 public:
  void alias(std::string_view name, std::string_view type) { text_ += fmt::format("  using {} = {};\n", name, type); }
  void constant(std::string_view type, std::string_view name, std::string_view value) {
    text_ += fmt::format("  static constexpr {} {} = {};\n", type, name, value);
  }

  void flag(std::string_view name, bool value) { constant("bool", name, value ? "true" : "false"); }
  void integer(std::string_view name, Index value, std::string_view type = "int") {
    constant(type, name, std::to_string(value));
  }

  /// Of the type that the struct calls Real.
  void real(std::string_view name, double value) { constant("Real", name, fmt::format("Real({:a})", value)); }

  /// A function from an index to one of the values.
  void lookup(std::string_view name, std::span<const int> values) {
    text_ += fmt::format(
        "  static DTFFT_INLINE constexpr int {}(int i) {{ constexpr int all[] = {{{}}}; return all[i]; }}\n", name,
        fmt::join(values, ", "));
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace dtfft::detail
