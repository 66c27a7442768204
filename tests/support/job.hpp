#pragma once

#include <dtfft/any_plan.hpp>
#include <functional>
#include <optional>
#include <string>

#include "support/guarded.hpp"
#include "support/oracle.hpp"
#include "support/random.hpp"

namespace dtfft::test {

/// The relative L2 error that the library promises.
constexpr double error_bound(Precision precision) { return precision == Precision::float32 ? 1e-6 : 2e-15; }

/// The same for `wire=single`, in which each exchange rounds once. A convolution has up to six.
constexpr double wire_error_bound = 3e-7;

/// The largest relative L2 error that this thread has seen.
double& largest_error(Precision precision);

struct Placement {
  bool in_place = false;
  bool misaligned = false;        ///< Pointers are aligned to the real type and no more.
  std::optional<Index> fields{};  ///< So many fields lie apart and in any order, or interleave if the Layout has room.
  bool interleaved = false;       ///< Whether the caller's Layouts have that room.
  Sides sides = Sides::all;
  bool one_input = false;            ///< All of the `fields` are read from one array.
  bool input_is_multiplier = false;  ///< A convolution's multiplier is whatever lies at the start of the input.
};

/// One execution: random input in guarded buffers, and the oracle's answer. A rank with no data gets null pointers.
class Job {
 public:
  /// Collective, with one seed on all ranks. `problem` must outlive the Job.
  Job(const Problem& problem, const AnyPlan& plan, MPI_Comm comm, Operation operation, std::uint64_t seed,
      Placement placement = {});

  [[nodiscard]] Operation operation() const { return operation_; }
  [[nodiscard]] bool has_aliases() const { return placement_.one_input || placement_.input_is_multiplier; }
  [[nodiscard]] Arguments arguments();
  [[nodiscard]] Guarded& input() { return in_ ? *in_ : *out_; }
  [[nodiscard]] Guarded& output() { return *out_; }

  /// What this rank finds wrong after the execution, or an empty text. Collective.
  [[nodiscard]] std::string faults();

 private:
  struct Array {
    Layout layout;
    std::vector<Index> starts{0};  ///< Of each field, in elements.
  };

  /// Called with a cell's position in the buffer, the index of its owner in Values, and whether it is a ghost.
  using Visit = std::function<void(Index position, Index owner, bool ghost)>;

  [[nodiscard]] bool is_halo() const;
  [[nodiscard]] std::vector<Index> field_starts(Space space, const Layout& layout, Random random) const;
  [[nodiscard]] std::array<Ghost, 3> wall_ghosts() const;
  void for_cells(const Array& array, const Values& values, bool with_ghosts, const Visit& visit) const;
  void store(Guarded& buffer, Index position, bool is_complex, Value value) const;
  [[nodiscard]] Value load(const std::byte* data, Index position, bool is_complex) const;
  [[nodiscard]] Value draw(Random& random, bool is_complex) const;
  Values fill(Guarded& buffer, const Array& array, Values values, bool is_complex, Random& random) const;
  [[nodiscard]] bool has_complex_multiplier() const;
  void fill_input(Random& random);
  [[nodiscard]] Values multiplier_in_input();
  void fill_ghosts_to_add(Random& random);
  [[nodiscard]] std::string value_faults(Guarded::Bytes& output);

  const Problem* problem_;
  MPI_Comm comm_;
  Operation operation_;
  Placement placement_;
  Array from_;
  Array to_;
  Array spectral_;
  std::vector<const void*> in_fields_;
  std::vector<void*> out_fields_;
  std::optional<Guarded> in_;  ///< Absent in place.
  std::optional<Guarded> out_;
  std::optional<Guarded> multiplier_;
  Values expected_;
};

std::string to_string(Space space);
std::string to_string(Operation operation);

}  // namespace dtfft::test
