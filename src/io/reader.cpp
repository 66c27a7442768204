#include <dtfft/hdf5.hpp>

#include "io/hdf5/attributes.hpp"
#include "io/hdf5/catalog.hpp"
#include "io/netcdf/conventions.hpp"
#include "io/storage/source_files.hpp"
#include "io/transfer/field_reading.hpp"
#include "support/fail.hpp"

namespace dtfft::hdf5 {

using detail::Handle;

struct [[gnu::visibility("hidden")]] Reader::State {
  State(MPI_Comm ranks, const std::string& name) : comm(ranks), shared(comm, name) {}

  /// What `find(path, name)` gives on rank 0. The ranks may ask about different things, and get their answers in turns.
  template <class Find>
  auto ask_about(const std::string& path, const std::string& name, const Find& find) const {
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

  detail::Communicator comm;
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
  const detail::SharedFile& shared = state().shared;
  return shared.ask(shared.task(), [&] { return detail::list_datasets(shared.file()); });
}

Dataset Reader::dataset(const std::string& path) const {
  const State& self = state();
  const auto find = [&](const std::string& asked, const std::string& /*name*/) {
    return detail::describe(detail::open_dataset(self.shared.file(), asked), asked);
  };
  return self.ask_about(path, "", find);
}

Variable Reader::variable(const std::string& path) const {
  const State& self = state();
  const auto find = [&](const std::string& asked, const std::string& /*name*/) {
    return detail::netcdf_variable(detail::open_dataset(self.shared.file(), asked)).description;
  };
  return self.ask_about(path, "", find);
}

std::optional<Attribute> Reader::find_attribute(const std::string& name, const std::string& object) const {
  const State& self = state();
  return self.ask_about(object, name, [&](const std::string& asked, const std::string& attribute) {
    return detail::read_attribute(Handle(H5Oopen(self.shared.file(), asked.c_str(), H5P_DEFAULT)), attribute);
  });
}

std::vector<std::string> Reader::sources() const {
  const detail::SharedFile& shared = state().shared;
  return shared.ask(shared.task(), [&] { return detail::source_files(shared.file()); });
}

NonFinite Reader::read(const std::string& path, const AnyPlan& plan, Space space, FieldMemory<void> field) const {
  const detail::ReadRequest request{.path = detail::rooted(path), .plan = plan, .space = space, .field = field};
  return detail::read_field(state().shared, request).non_finite;
}

Findings Reader::read_variable(const std::string& path, const AnyPlan& plan, Space space, FieldMemory<void> field,
                               double fill) const {
  const detail::ReadRequest request{
      .path = detail::rooted(path), .plan = plan, .space = space, .field = field, .as_variable = true, .fill = fill};
  return detail::read_field(state().shared, request);
}

}  // namespace dtfft::hdf5
