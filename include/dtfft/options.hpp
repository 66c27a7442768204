#pragma once

#include <dtfft/export.h>

#include <dtfft/layout.hpp>
#include <dtfft/types.hpp>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dtfft {

enum class Normalize { none, backward, ortho, forward };
enum class Transform { dft, r2hc, none, dct1, dct2, dct3, dct4, dst1, dst2, dst3, dst4 };
enum class Spectrum { transposed, x_pencil, y_pencil, z_pencil };
enum class Multiplier { spectral, real };
enum class Workspace { own, caller, shared };
enum class Backend { automatic, alltoall, p2p, nccl, direct };
enum class Fusion { automatic, none, strides, callbacks };
enum class Engine { automatic, native, cufft, fftw };
enum class Graph { automatic, off, on };
enum class Effort { estimate, measure, patient };
enum class Log { off, plan, tune };
enum class Wire { full, single };
enum class Nyquist { drop, split };
enum class MemoryOrder { own, x_fastest };
enum class GpuAwareMpi { automatic, on, off };

/// A process grid. The default, 0x0, is `auto`.
struct Grid {
  int p = 0;
  int q = 0;

  /// 1xQ, or Px1 in 2D, for whatever the rank count is.
  static constexpr Grid slab() { return {1, -1}; }

  friend bool operator==(const Grid&, const Grid&) = default;
};

/// Ghost cells below and above a Box, on one axis.
struct Ghost {
  Index low = 0;
  Index high = low;
};

/// `.modes = {two_thirds}` keeps the most modes for which a product of two fields does not alias.
inline constexpr Index two_thirds = INT64_MIN;

class AnyPlan;

namespace detail {
struct PlanBoxes;
}

/// How a plan has divided its spaces among the ranks, for `Options::like`. It outlives that plan.
struct Like {
  Like() = default;
  DTFFT_API Like(const AnyPlan& plan);  // NOLINT(google-explicit-constructor): so that {.like = plan} works.

  std::shared_ptr<const detail::PlanBoxes> boxes;
};

/// Told, during measurement, that `done` of `total` steps of `task` are over. It is called on every rank that gave it,
/// on the thread that plans, each time that a candidate has been prepared or timed.
///
/// To stop, throw an Error with ErrorCode::interrupted on any one rank. The call that measures then throws such an
/// Error on all ranks, and stores nothing in the tuning file.
using Progress = std::function<void(std::string_view task, int done, int total)>;

/// How a plan is made; docs/options.md describes each field. An empty per-axis list means the default on every
/// axis. An optional field left unset is read from the environment: `grid` from DTFFT_GRID, and so on.
struct Options {
  Device device = Device::cpu;                   ///< Where the data lives.
  Normalize normalize = Normalize::none;         ///< Which direction divides by N.
  std::vector<Transform> transforms{};           ///< The kind of transform on each axis.
  Index batch = 1;                               ///< The most fields in a call.
  Spectrum spectrum = Spectrum::transposed;      ///< Where the spectrum lies.
  Dims modes{};                                  ///< The modes that are kept on each axis.
  Multiplier multiplier = Multiplier::spectral;  ///< The element type of a convolution's multiplier.
  std::vector<Ghost> ghost{};                    ///< Around the physical box.
  std::vector<Ghost> pencil_ghost{};             ///< Around the pencils.
  std::vector<bool> periodic{};                  ///< Which axes wrap, for halos.
  bool in_place = false;                         ///< Allows the input to be the output.
  bool preserve_input = true;                    ///< If false, the plan may use the input as workspace.
  Workspace workspace = Workspace::own;          ///< Who allocates the workspace, and who else uses it.
  std::map<Space, Layout> layouts{};  ///< This rank's own Layout for a space. If one rank gives it, all must.
  void* stream = nullptr;             ///< A cudaStream_t.

  std::optional<Grid> grid{};
  std::optional<Backend> backend{};
  std::optional<std::string> kernel{};
  std::optional<Fusion> fusion{};
  std::optional<int> chunks{};  ///< Parts in which a pipelined exchange is sent; 0 is `auto`.
  std::optional<Graph> graph{};
  std::optional<Effort> effort{};
  std::optional<int> threads{};
  std::optional<Index> max_workspace{};  ///< Bytes per rank.
  std::optional<std::string> tuning_file{};
  std::optional<std::string> kernel_cache{};  ///< A folder for compiled kernels.
  std::optional<Log> log{};
  std::optional<bool> check{};  ///< Whether the ranks agree on every call, as they do by default.

  Progress progress{};  ///< Any exception from it that does not ask to stop is ignored.

  std::optional<Engine> engine{};
  std::optional<GpuAwareMpi> gpu_aware_mpi{};
  Wire wire = Wire::full;  ///< `single` rounds a double-precision plan's data to floats wherever it changes ranks.
  Dims support{};          ///< The extents of physical space, beyond which the field is zero.
  Like like{};             ///< A plan whose process grid and boxes the new one gets.

  /// With `in_place`, the plan may raise the `size` of the given `layouts`. Read it back before you allocate.
  bool grow_layouts = false;

  /// For an even number M of `modes`: `split` makes slot M/2 stand for both of the wavenumbers M/2 and -M/2.
  Nyquist nyquist = Nyquist::drop;

  /// `x_fastest` gives every default Layout the order of physical space: x, then y, then z.
  MemoryOrder order = MemoryOrder::own;

  /// Sets an option from its text form, in any letter case. An unknown key or value is an Error that lists the
  /// valid ones, and leaves the options as they were.
  DTFFT_API Options& set(std::string_view key, std::string_view value);

  /// An option's text form, as set() takes it. It is empty for an unset field and for an empty per-axis list.
  [[nodiscard]] DTFFT_API std::string get(std::string_view key) const;
};

}  // namespace dtfft
