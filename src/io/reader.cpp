#include <fmt/format.h>

#include <dtfft/hdf5.hpp>
#include <type_traits>

#include "io/hdf5/attributes.hpp"
#include "io/netcdf/conventions.hpp"
#include "io/netcdf/dimensions.hpp"
#include "io/ranks/file_calls.hpp"
#include "io/ranks/shared_file.hpp"
#include "io/ranks/steps.hpp"
#include "io/storage/datasets.hpp"
#include "io/storage/source_files.hpp"
#include "io/transfer/field_reading.hpp"
#include "io/transfer/local_field.hpp"
#include "runtime/agreement/agreement.hpp"
#include "support/fail.hpp"

namespace dtfft::hdf5 {

using detail::Handle;

struct [[gnu::visibility("hidden")]] Reader::State {
  State(MPI_Comm given, const std::string& name) : calls(given, "Reader"), comm(calls.comm()), shared(open(name)) {}

  detail::SharedFile open(const std::string& name) {
    calls.begin("open", [&] { detail::check_name(name); });
    return {comm, name};
  }

  /// What `find(path, name)` gives on rank 0. The ranks may ask about different things, and get their answers in turns.
  template <class Find>
  auto ask_about(const std::string& call, const std::string& path, const std::string& name, const Find& find) {
    calls.begin(call, [&] {
      detail::check_name(path);
      detail::check_name(name);
    });
    const std::vector<std::string> mine{detail::rooted(path), name};
    decltype(find(path, name)) result{};
    for (bool waiting = true; comm.any(waiting);) {
      const std::vector<std::string> asked = detail::first_offered(comm, mine, waiting);
      auto answer = shared.ask(shared.task_on(asked[0]), [&] { return find(asked[0], asked[1]); });
      if (asked == mine) {
        result = std::move(answer);
        waiting = false;
      }
    }
    return result;
  }

  [[nodiscard]] Handle open_dataset(const std::string& path) const {
    return detail::open_dataset(shared.file(), detail::stored_path(shared.file(), path));
  }

  /// Gives an attribute, if there is one, to `take`, which may refuse it.
  void attribute(const std::string& name, const std::string& object,
                 const std::function<void(const std::optional<WideAttribute>&)>& take) {
    const auto find = [&](const std::string& asked, const std::string& asked_name) {
      const std::string path = detail::stored_path(shared.file(), asked);
      return detail::read_attribute(Handle(H5Oopen(shared.file(), path.c_str(), H5P_DEFAULT)), asked_name);
    };
    const std::optional<WideAttribute> value = ask_about("attribute", object, name, find);
    detail::check_on_each_rank(comm, [&] { take(value); });
  }

  Findings read(const detail::ReadRequest& request) {
    std::string space;
    calls.begin(request.as_variable ? "read_variable" : "read", [&] {
      detail::check_name(request.path);
      space = detail::space_text(request.plan, request.space);
    });
    detail::agree_on(comm, "dataset", request.path);
    detail::agree_on(comm, "space", space);
    detail::agree_on(comm, "value for missing cells", fmt::format("{}", request.fill));
    return detail::read_field(shared, request);
  }

  detail::FileCalls calls;
  const detail::Communicator& comm;
  detail::SharedFile shared;
};

Reader::Reader(MPI_Comm comm, const std::string& file) : state_(std::make_unique<State>(comm, file)) {}

Reader::Reader(Reader&& other) noexcept = default;
Reader& Reader::operator=(Reader&& other) noexcept = default;
Reader::~Reader() = default;

Reader::State& Reader::state() const {
  if (!state_ || !detail::mpi_is_active()) {
    detail::fail(ErrorCode::invalid_state, "this Reader was moved from, or MPI has been finalized.");
  }
  return *state_;
}

std::vector<Dataset> Reader::datasets() const {
  State& self = state();
  self.calls.begin("datasets");
  return self.shared.ask(self.shared.task(), [&] { return detail::list_datasets(self.shared.file()); });
}

Dataset Reader::dataset(const std::string& path) const {
  State& self = state();
  return self.ask_about("dataset", path, "", [&](const std::string& asked, const std::string& /*name*/) {
    return detail::describe(self.open_dataset(asked), asked);
  });
}

Variable Reader::variable(const std::string& path) const {
  State& self = state();
  return self.ask_about("variable", path, "", [&](const std::string& asked, const std::string& /*name*/) {
    return detail::netcdf_variable(self.open_dataset(asked)).description;
  });
}

std::optional<Attribute> Reader::find_attribute(const std::string& name, const std::string& object) const {
  std::optional<Attribute> found;
  const auto keep = [&]<class T>(const T& held) {
    if constexpr (std::is_same_v<T, std::uint64_t> || std::is_same_v<T, std::vector<std::uint64_t>>) {
      detail::fail(ErrorCode::io, "the attribute '{}' of {} holds an integer of 2^63 or more. Use find_wide_attribute.",
                   name, object);
    } else {
      found = held;
    }
  };
  state().attribute(name, object, [&](const std::optional<WideAttribute>& value) {
    if (value) {
      std::visit(keep, *value);
    }
  });
  return found;
}

std::optional<WideAttribute> Reader::find_wide_attribute(const std::string& name, const std::string& object) const {
  std::optional<WideAttribute> found;
  state().attribute(name, object, [&](const std::optional<WideAttribute>& value) { found = value; });
  return found;
}

WideAttribute Reader::attribute_like(const WideAttribute& example, const std::string& name,
                                     const std::string& object) const {
  WideAttribute found;
  state().attribute(name, object, [&](const std::optional<WideAttribute>& value) {
    if (!value) {
      detail::fail(ErrorCode::io, "the attribute '{}' of {} is missing.", name, object);
    }
    std::optional<WideAttribute> exact = detail::converted(*value, example);
    if (!exact) {
      detail::fail(ErrorCode::io, "the attribute '{}' of {} is {}, which the type that was asked for cannot hold.",
                   name, object, detail::attribute_text(*value));
    }
    found = std::move(*exact);
  });
  return found;
}

std::vector<std::string> Reader::sources() const {
  State& self = state();
  self.calls.begin("sources");
  return self.shared.ask(self.shared.task(), [&] { return detail::source_files(self.shared.file()); });
}

NonFinite Reader::read(const std::string& path, const AnyPlan& plan, Space space, FieldMemory<void> field) const {
  return state().read({.path = detail::rooted(path), .plan = plan, .space = space, .field = field}).non_finite;
}

Findings Reader::read_variable(const std::string& path, const AnyPlan& plan, Space space, FieldMemory<void> field,
                               double fill) const {
  return state().read(
      {.path = detail::rooted(path), .plan = plan, .space = space, .field = field, .as_variable = true, .fill = fill});
}

void Reader::agree(const std::optional<Error>& refusal) const { state().calls.agree(refusal); }

void Reader::abandon(const Error& cause) noexcept {
  if (state_) {
    state_->calls.leave(cause);
  }
}

}  // namespace dtfft::hdf5
