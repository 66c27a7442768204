#pragma once

#include <dtfft/export.h>
#include <mpi.h>

#include <cstdint>
#include <dtfft/any_plan.hpp>
#include <dtfft/error.hpp>
#include <dtfft/types.hpp>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// Distributed fields in HDF5 files. A field is one dataset of shape (batch, nz, ny, nx), whatever the ranks and the
// Layouts that wrote it. Every call is collective, and throws the same Error on all ranks: also if one rank refuses it,
// makes another call, or has closed the file. In a build without HDF5 the constructors throw ErrorCode::unsupported.
namespace dtfft::hdf5 {

/// Sizes or indices in the order of HDF5, C and NumPy: slowest axis first, x last.
using Shape = std::vector<Index>;

using Attribute = std::variant<Index, double, std::string, std::vector<Index>, std::vector<double>>;

/// An Attribute, or integers of which one is 2^63 or more, such as the seed of a random generator.
using WideAttribute = std::variant<Index, double, std::string, std::vector<Index>, std::vector<double>, std::uint64_t,
                                   std::vector<std::uint64_t>>;

enum class Element { integer, real, complex_integer, complex, other };

struct Dataset {
  std::string path;  ///< With its leading slash.
  Shape shape;
  Element element = Element::other;
  int bits = 0;                 ///< Of a number, or of each part of a complex one.
  std::string type;             ///< In words: "16-bit integer", "string".
  bool is_broken_link = false;  ///< If so, `type` says where it points.
};

/// The NaNs and infinities among the elements read or written, over all ranks.
struct NonFinite {
  Index count = 0;
  Shape first;  ///< Where the first of them lies in the dataset.
};

/// A dataset as netCDF sees it.
struct Variable {
  Shape shape;  ///< Longer than the dataset on an unlimited dimension that other variables have more records of.
  std::vector<std::string> applied{};  ///< The conventions that apply, in words: "scale_factor 0.01".
  std::vector<std::string> ignored{};  ///< Attributes that do not, since they are no numbers of the dataset's type.
  bool has_complex_axis =
      false;  ///< Whether the dataset's last axis, which `shape` omits, holds complex numbers' parts.
};

/// What reading a variable came upon.
struct Findings {
  NonFinite missing;     ///< The cells that netCDF's conventions call missing.
  NonFinite non_finite;  ///< In the field, once those are filled.
};

/// A rank's part of a whole batch, on the plan's device: a pointer, or an array such as a Buffer, whose element size
/// and length are then checked. `Void` is `void` or `const void`.
template <class Void>
struct FieldMemory {
  Void* data = nullptr;
  Index size = -1;
  Index element_bytes = -1;

  FieldMemory(Void* pointer) : data(pointer) {}  // NOLINT(google-explicit-constructor)

  template <class Array>
  requires requires(Array& array) { std::size(array); }
  FieldMemory(Array&& array)  // NOLINT(google-explicit-constructor,bugprone-forwarding-reference-overload)
      : data(std::data(array)), size(static_cast<Index>(std::size(array))), element_bytes(sizeof(*std::data(array))) {}
};

/// An HDF5 file, open for reading. All ranks see one version of it, even if another takes its name. Paths within it may
/// leave out the leading slash.
class DTFFT_API Reader {
 public:
  Reader(MPI_Comm comm, const std::string& file);
  Reader(Reader&& other) noexcept;
  Reader& operator=(Reader&& other) noexcept;
  ~Reader();

  /// Every dataset, once, however many links lead to it.
  [[nodiscard]] std::vector<Dataset> datasets() const;

  /// If there is none at `path`, the Error lists those that there are.
  [[nodiscard]] Dataset dataset(const std::string& path) const;

  /// Reads a dataset of any numeric type into a space of the plan, and leaves ghost cells and padding alone. Its last
  /// axes must be the space's extents, and the axes before them must multiply to the plan's batch.
  NonFinite read(const std::string& path, const AnyPlan& plan, Space space, FieldMemory<void> field) const;

  [[nodiscard]] Variable variable(const std::string& path) const;

  /// As read(), which gives the stored values, but applies netCDF's conventions for packed, unsigned, complex and
  /// missing values. The plan must have the variable's shape. Missing cells get `fill`.
  Findings read_variable(const std::string& path, const AnyPlan& plan, Space space, FieldMemory<void> field,
                         double fill = std::numeric_limits<double>::quiet_NaN()) const;

  /// The absolute paths of the files that this file's data comes from, its own among them.
  [[nodiscard]] std::vector<std::string> sources() const;

  /// An attribute of the file, or of one of its datasets or groups.
  [[nodiscard]] std::optional<Attribute> find_attribute(const std::string& name, const std::string& object = "/") const;

  /// The same for one that may hold integers of 2^63 or more, which find_attribute() refuses.
  [[nodiscard]] std::optional<WideAttribute> find_wide_attribute(const std::string& name,
                                                                 const std::string& object = "/") const;

  /// An attribute that must be there, and be a T: one of the types of WideAttribute. An integer serves as any type of
  /// number that holds it exactly, and one number as a vector.
  template <class T>
  [[nodiscard]] T attribute(const std::string& name, const std::string& object = "/") const {
    return std::get<T>(attribute_like(T{}, name, object));
  }

  /// For a caller that makes checks of its own, as the bindings do. If any rank gives an Error, all throw it. That rank
  /// may make this call in the place of whichever call the others make.
  void agree(const std::optional<Error>& refusal) const;

  /// Ends this rank's part as the destructor does, without waiting. A call on the other ranks then fails with `cause`.
  void abandon(const Error& cause) noexcept;

 private:
  struct State;
  [[nodiscard]] State& state() const;
  [[nodiscard]] WideAttribute attribute_like(const WideAttribute& example, const std::string& name,
                                             const std::string& object) const;

  std::unique_ptr<State> state_;
};

/// What a Writer does when its file is there already.
enum class Existing {
  replace,        ///< Replaces it, whatever it holds.
  refuse,         ///< Fails.
  keep_datasets,  ///< Replaces it only if the new file has every dataset of the old one, as the next checkpoint does.
  append,         ///< Keeps all that it holds, and adds to that.
};

/// A new HDF5 file, which takes its name in one step at commit(). Until then, and if any call fails or the Writer is
/// destroyed first on any rank, an older file of that name stays as it is.
class DTFFT_API Writer {
 public:
  Writer(MPI_Comm comm, const std::string& file, Existing existing = Existing::keep_datasets);
  Writer(Writer&& other) noexcept;
  Writer& operator=(Writer&& other) noexcept;
  ~Writer();

  /// Writes a space of the plan, without its ghost cells, as a new dataset; groups on the path are created.
  /// `batch_shape` gives the axes before the field's own: by default one, or none for a batch of 1.
  void write(const std::string& path, const AnyPlan& plan, Space space, FieldMemory<const void> field,
             const Shape& batch_shape = {});

  /// Of the field that was written last. This call does not communicate.
  [[nodiscard]] NonFinite non_finite() const;

  /// Sets an attribute of the file, or of a dataset or group that it has, to rank 0's value. What would not come back
  /// exactly is refused, such as a text with a null character.
  void set_attribute(const std::string& name, const Attribute& value, const std::string& object = "/");
  void set_wide_attribute(const std::string& name, const WideAttribute& value, const std::string& object = "/");

  /// Puts the file on disk, under its name. The Writer takes no call after that.
  void commit();

  /// As those of a Reader. After an Error, or after abandon(), the Writer can no longer commit.
  void agree(const std::optional<Error>& refusal);
  void abandon(const Error& cause) noexcept;

 private:
  struct State;
  [[nodiscard]] State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace dtfft::hdf5
