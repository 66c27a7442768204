// The C API of HDF5 files. A null name becomes an empty one, which the collective call refuses on all ranks.
#include <fmt/format.h>

#include <algorithm>
#include <dtfft/hdf5.hpp>
#include <functional>
#include <utility>

#include "bindings/c/boundary.hpp"

using namespace dtfft;
using namespace dtfft::detail::c_api;

struct dtfft_file_s {
  std::variant<hdf5::Reader, hdf5::Writer> open;
  bool on_first_rank = false;
};

namespace {

dtfft_file_s& file_of(dtfft_file file) {
  if (file == nullptr) {
    bad_argument("the file is null: it was never opened, or it has been closed.");
  }
  return *file;
}

void agree_on_file(dtfft_file file, const std::optional<Error>& refusal) {
  std::visit([&](auto& open) { open.agree(refusal); }, file_of(file).open);
}

/// What `check` gives. If it throws, this rank refuses the call that the others make.
template <class Check>
decltype(auto) before_call(dtfft_file file, const Check& check) {
  try {
    return check();
  } catch (const Error& error) {
    agree_on_file(file, error);
    throw;
  }
}

/// Hands out what a call has found. If that fails on one rank, it does on all.
void after_call(dtfft_file file, const std::function<void()>& give) {
  before_call(file, give);
  agree_on_file(file, std::nullopt);
}

template <class Use>
Use& as(dtfft_file file) {
  if (!std::holds_alternative<Use>(file_of(file).open)) {
    agree_on_file(
        file, Error(ErrorCode::invalid_state, std::is_same_v<Use, hdf5::Reader>
                                                  ? "the file was created for writing. Commit it and open it to read."
                                                  : "the file is open for reading. Create a file to write."));
  }
  return std::get<Use>(file->open);
}

struct PlanAndSpace {
  const AnyPlan& plan;
  Space space;
};

PlanAndSpace checked_space(dtfft_file file, dtfft_plan plan, dtfft_space space) {
  return before_call(file, [&] { return PlanAndSpace{plan_of(plan), space_of(space)}; });
}

std::string name_of(const char* name) { return name == nullptr ? "" : name; }
std::string object_of(const char* object) { return object == nullptr ? "/" : object; }

template <class Use, class... More>
int open_file(MPI_Comm comm, const char* name, dtfft_file* file, More... more) {
  dtfft_file opened = nullptr;
  const int code = guarded([&] {
    Use open(comm, name_of(file ? name : nullptr), more...);
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    opened = new dtfft_file_s{std::move(open), rank == 0};
  });
  return std::max(code, guarded([&] { need(file, "file") = opened; }));
}

void give_dims(const std::string& path, const hdf5::Shape& shape, int capacity, int64_t* dims, int* ndims) {
  if (std::ssize(shape) > capacity) {
    bad_argument(fmt::format("{} has {} axes, but there is room for {}.", path, shape.size(), capacity));
  }
  std::reverse_copy(shape.begin(), shape.end(), &need(dims, "dims"));
  need(ndims, "ndims") = static_cast<int>(shape.size());
}

void give_count(const hdf5::NonFinite& cells, int64_t* count) {
  if (count != nullptr) {
    *count = cells.count;
  }
}

void give_lines(const std::vector<std::string>& lines, const char** text) {
  std::string joined;
  for (const std::string& line : lines) {
    joined += line + "\n";
  }
  give_text(std::move(joined), text);
}

/// Only rank 0's value is stored, so the others need not give one.
int set_attribute(dtfft_file file, const char* object, const char* name,
                  const std::function<hdf5::WideAttribute()>& value) {
  return guarded([&] {
    auto& writer = as<hdf5::Writer>(file);
    const hdf5::WideAttribute given = file->on_first_rank ? before_call(file, value) : hdf5::WideAttribute();
    writer.set_wide_attribute(name_of(name), given, object_of(object));
  });
}

template <class T>
int set_numbers(dtfft_file file, const char* object, const char* name, int count, const T* values) {
  return set_attribute(file, object, name, [&]() -> hdf5::WideAttribute {
    if (count < 0 || (count > 0 && values == nullptr)) {
      bad_argument(fmt::format("the attribute '{}' cannot have {} numbers{}.", name_of(name), count,
                               values == nullptr ? " from a null pointer" : ""));
    }
    if (count == 1) {
      return *values;
    }
    return std::vector<T>(values, values + count);
  });
}

template <class T>
int get_numbers(dtfft_file file, const char* object, const char* name, int count, T* values) {
  return guarded([&] {
    const auto numbers = as<hdf5::Reader>(file).attribute<std::vector<T>>(name_of(name), object_of(object));
    after_call(file, [&] {
      if (std::ssize(numbers) != count) {
        throw Error(ErrorCode::io, fmt::format("the attribute '{}' of {} holds {} numbers, not {}.", name_of(name),
                                               object_of(object), numbers.size(), count));
      }
      if (count > 0) {
        std::copy(numbers.begin(), numbers.end(), &need(values, "values"));
      }
    });
  });
}

}  // namespace

int dtfft_file_open(MPI_Comm comm, const char* name, dtfft_file* file) {
  return open_file<hdf5::Reader>(comm, name, file);
}

int dtfft_file_open_f(int comm, const char* name, dtfft_file* file) {
  return dtfft_file_open(from_fortran(comm), name, file);
}

int dtfft_file_begin(MPI_Comm comm, const char* name, dtfft_existing existing, dtfft_file* file) {
  return open_file<hdf5::Writer>(comm, name, file, static_cast<hdf5::Existing>(existing));
}

int dtfft_file_begin_f(int comm, const char* name, dtfft_existing existing, dtfft_file* file) {
  return dtfft_file_begin(from_fortran(comm), name, existing, file);
}

int dtfft_file_create(MPI_Comm comm, const char* name, int replace, dtfft_file* file) {
  return dtfft_file_begin(comm, name, replace != 0 ? DTFFT_EXISTING_REPLACE : DTFFT_EXISTING_REFUSE, file);
}

int dtfft_file_create_f(int comm, const char* name, int replace, dtfft_file* file) {
  return dtfft_file_create(from_fortran(comm), name, replace, file);
}

int dtfft_file_commit(dtfft_file file) {
  return guarded([&] { as<hdf5::Writer>(file).commit(); });
}

int dtfft_file_close(dtfft_file* file) {
  if (file != nullptr) {
    delete std::exchange(*file, nullptr);
  }
  return DTFFT_SUCCESS;
}

int dtfft_file_agree(dtfft_file file, const char* refusal) {
  return guarded([&] {
    after_call(file, [&] {
      if (!name_of(refusal).empty()) {
        bad_argument(refusal);
      }
    });
  });
}

int dtfft_file_dims(dtfft_file file, const char* path, int capacity, int64_t* dims, int* ndims) {
  return guarded([&] {
    const hdf5::Dataset dataset = as<hdf5::Reader>(file).dataset(name_of(path));
    after_call(file, [&] { give_dims(dataset.path, dataset.shape, capacity, dims, ndims); });
  });
}

int dtfft_file_read(dtfft_file file, const char* path, dtfft_plan plan, dtfft_space space, void* field,
                    int64_t* non_finite) {
  return guarded([&] {
    const PlanAndSpace into = checked_space(file, plan, space);
    give_count(as<hdf5::Reader>(file).read(name_of(path), into.plan, into.space, field), non_finite);
  });
}

int dtfft_file_variable(dtfft_file file, const char* path, int capacity, int64_t* dims, int* ndims,
                        const char** applied) {
  return guarded([&] {
    const hdf5::Variable variable = as<hdf5::Reader>(file).variable(name_of(path));
    after_call(file, [&] { give_dims(name_of(path), variable.shape, capacity, dims, ndims); });
    if (applied != nullptr) {
      give_lines(variable.applied, applied);
    }
  });
}

int dtfft_file_read_variable(dtfft_file file, const char* path, dtfft_plan plan, dtfft_space space, void* field,
                             double fill, int64_t* missing, int64_t* non_finite) {
  return guarded([&] {
    const PlanAndSpace into = checked_space(file, plan, space);
    const hdf5::Findings found =
        as<hdf5::Reader>(file).read_variable(name_of(path), into.plan, into.space, field, fill);
    give_count(found.missing, missing);
    give_count(found.non_finite, non_finite);
  });
}

int dtfft_file_sources(dtfft_file file, const char** text) {
  return guarded([&] {
    const std::vector<std::string> sources = as<hdf5::Reader>(file).sources();
    after_call(file, [&] { give_lines(sources, text); });
  });
}

int dtfft_file_write(dtfft_file file, const char* path, dtfft_plan plan, dtfft_space space, const void* field) {
  return guarded([&] {
    const PlanAndSpace from = checked_space(file, plan, space);
    as<hdf5::Writer>(file).write(name_of(path), from.plan, from.space, field);
  });
}

int dtfft_file_set_integers(dtfft_file file, const char* object, const char* name, int count, const int64_t* values) {
  return set_numbers(file, object, name, count, values);
}

int dtfft_file_set_unsigned(dtfft_file file, const char* object, const char* name, int count, const uint64_t* values) {
  return set_numbers(file, object, name, count, values);
}

int dtfft_file_set_reals(dtfft_file file, const char* object, const char* name, int count, const double* values) {
  return set_numbers(file, object, name, count, values);
}

int dtfft_file_set_text(dtfft_file file, const char* object, const char* name, const char* text) {
  return set_attribute(file, object, name, [&] { return std::string(&need(text, "text")); });
}

int dtfft_file_get_integers(dtfft_file file, const char* object, const char* name, int count, int64_t* values) {
  return get_numbers(file, object, name, count, values);
}

int dtfft_file_get_unsigned(dtfft_file file, const char* object, const char* name, int count, uint64_t* values) {
  return get_numbers(file, object, name, count, values);
}

int dtfft_file_get_reals(dtfft_file file, const char* object, const char* name, int count, double* values) {
  return get_numbers(file, object, name, count, values);
}

int dtfft_file_get_text(dtfft_file file, const char* object, const char* name, const char** text) {
  return guarded([&] {
    const auto found = as<hdf5::Reader>(file).attribute<std::string>(name_of(name), object_of(object));
    after_call(file, [&] {
      if (found.find('\0') != std::string::npos) {
        throw Error(ErrorCode::io,
                    fmt::format("the attribute '{}' of {} has a null character, which would end it in C.",
                                name_of(name), object_of(object)));
      }
      give_text(found, text);
    });
  });
}
