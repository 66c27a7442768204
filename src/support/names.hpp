#pragma once

#include <array>
#include <dtfft/options.hpp>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "support/fail.hpp"
#include "support/text.hpp"

// The text forms of the public enums, in the order of their values. The command compiles this too, for name_of().
namespace dtfft::detail {

template <class... Names>
constexpr auto name_list(Names... all) {
  return std::array<std::string_view, sizeof...(all)>{all...};
}

constexpr auto names(Kind) { return name_list("c2c", "r2c", "r2r"); }
constexpr auto names(Precision) { return name_list("single", "double"); }
constexpr auto names(Space) {
  return name_list("physical", "spectral", "x_pencil", "y_pencil", "z_pencil", "physical_x_pencil", "physical_y_pencil",
                   "physical_z_pencil");
}
constexpr auto names(Device) { return name_list("cpu", "cuda"); }
constexpr auto names(Normalize) { return name_list("none", "backward", "ortho", "forward"); }
constexpr auto names(Spectrum) { return name_list("transposed", "x_pencil", "y_pencil", "z_pencil"); }
constexpr auto names(Multiplier) { return name_list("spectral", "real"); }
constexpr auto names(Workspace) { return name_list("own", "caller", "shared"); }
constexpr auto names(Backend) { return name_list("auto", "alltoall", "p2p", "nccl", "direct"); }
constexpr auto names(Fusion) { return name_list("auto", "none", "strides", "callbacks"); }
constexpr auto names(Engine) { return name_list("auto", "native", "cufft", "fftw"); }
constexpr auto names(Graph) { return name_list("auto", "off", "on"); }
constexpr auto names(Effort) { return name_list("estimate", "measure", "patient"); }
constexpr auto names(Log) { return name_list("off", "plan", "tune"); }
constexpr auto names(Wire) { return name_list("full", "single"); }
constexpr auto names(Nyquist) { return name_list("drop", "split"); }
constexpr auto names(MemoryOrder) { return name_list("own", "x_fastest"); }
constexpr auto names(GpuAwareMpi) { return name_list("auto", "on", "off"); }
constexpr auto names(Transform) {
  return name_list("dft", "r2hc", "none", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4");
}
constexpr auto names(Operation::Type) {
  return name_list("forward", "backward", "convolve", "transpose", "halo fill", "halo add");
}

constexpr std::string_view axis_names = "xyz";

/// The position of `text` among `valid`. Otherwise throws an error about `what` that lists them.
std::size_t find_name(std::string_view text, std::span<const std::string_view> valid, std::string_view what);

/// Throws for a number that is not one of the enum's values, as a C caller can give.
template <class Enum>
requires std::is_enum_v<Enum> std::string name_of(Enum value, std::string_view what = "a value") {
  constexpr auto valid = names(Enum{});
  if (static_cast<std::size_t>(value) >= valid.size()) {
    refuse("{} is not {}. Use {}.", static_cast<int>(value), what, listed({valid.begin(), valid.end()}));
  }
  return std::string(valid[static_cast<std::size_t>(value)]);
}

template <class Enum>
Enum parse_name(std::string_view text, std::string_view what) {
  return static_cast<Enum>(find_name(text, names(Enum{}), what));
}

}  // namespace dtfft::detail
