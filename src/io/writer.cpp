// Rank 0 makes a file's objects. With a parallel HDF5, all ranks then write the values through MPI-IO, so that a site's
// hints for stripes apply. With a serial HDF5, or in a folder that not all ranks see, rank 0 writes for all.
#include <fmt/format.h>
#include <unistd.h>

#include <dtfft/hdf5.hpp>

#include "io/hdf5/collective.hpp"
#include "io/hdf5/disk_space.hpp"
#include "io/hdf5/draft.hpp"
#include "io/hdf5/number_types.hpp"
#include "io/hdf5/selections.hpp"
#include "io/ranks/file_calls.hpp"
#include "io/ranks/steps.hpp"
#include "io/transfer/cell_count.hpp"
#include "io/transfer/transfer.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

/// Returns whether that worked on all ranks. Collective.
bool create_through_mpi(const Communicator& comm, const std::string& path) {
  MPI_File file = MPI_FILE_NULL;
  const bool created =
      MPI_File_open(comm.get(), path.c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) == MPI_SUCCESS &&
      MPI_File_close(&file) == MPI_SUCCESS;
  return !comm.any(!created);
}

std::string existing_text(hdf5::Existing existing) {
  switch (existing) {
    case hdf5::Existing::replace:
      return "replace";
    case hdf5::Existing::refuse:
      return "refuse";
    case hdf5::Existing::keep_datasets:
      return "keep_datasets";
    case hdf5::Existing::append:
      return "append";
  }
  refuse("what to do with an existing file must be one of keep_datasets, append, replace and refuse.");
}

}  // namespace
}  // namespace dtfft::detail

namespace dtfft::hdf5 {

using detail::agree_on;
using detail::file_step;
using detail::Handle;

/// Between calls no rank holds the draft open in HDF5, so a Writer can be destroyed at any time, on any rank alone.
struct [[gnu::visibility("hidden")]] Writer::State {
  State(MPI_Comm given, const std::string& file)
      : calls(given, "Writer"), comm(calls.comm()), task(fmt::format("write '{}'", file)) {}

  void on_first_rank(const std::function<void()>& work) const { detail::first_rank_step(comm, task, work); }

  void on_writing_ranks(const std::function<void()>& work) const {
    file_step(comm, task, [&] {
      if (this_rank_writes()) {
        work();
      }
    });
  }

  /// Runs one call of the Writer. If that fails, the file may be incomplete, and is given up.
  void change(const std::function<void()>& call) {
    try {
      call();
    } catch (...) {
      give_up(detail::current_error());
      throw;
    }
  }

  void give_up(const Error& cause) noexcept {
    draft.reset();
    calls.leave(cause);
  }

  /// With a parallel HDF5, has MPI-IO create the draft anew, since Lustre takes hints for stripes only then.
  void share_draft() {
    // Some MPI-IO layers hang if only part of the ranks can open the file.
    if (!detail::hdf5_is_parallel() || comm.size() == 1 || comm.any(access(path.c_str(), R_OK | W_OK) != 0)) {
      return;
    }
    on_first_rank([&] { draft->file().vacate(); });
    all_ranks_write = detail::create_through_mpi(comm, path);
    on_first_rank([&] { draft->file().reopen(); });
  }

  [[nodiscard]] bool this_rank_writes() const { return all_ranks_write || comm.rank() == 0; }

  /// Fills a dataset that rank 0 has created.
  void write_values(const std::string& dataset_path, hid_t type, const detail::LocalField& field,
                    detail::Element element) {
    Handle file;
    Handle dataset;
    on_writing_ranks([&] {
      file = all_ranks_write ? detail::open_collectively(comm, path) : detail::open_draft(path);
      dataset = Handle(H5Dopen2(file, dataset_path.c_str(), H5P_DEFAULT));
    });
    detail::CellCount counted(field.shape);
    const detail::Transfer transfer{.comm = comm,
                                    .task = task,
                                    .field = field,
                                    .limits = detail::buffer_limits(field.device),
                                    .has_file = this_rank_writes()};
    transfer.out_of_field([&](const detail::Hyperslab& block, const std::byte* values) {
      counted.add_non_finite(block, values, element);
      detail::checked(H5Dwrite(dataset, type, detail::make_dataspace(block.count),
                               detail::select_slab(field.shape, block), H5P_DEFAULT, values));
    });
    on_writing_ranks([&] { dataset.close(); });
    on_writing_ranks([&] { file.close(); });
    non_finite = counted.total(comm);
  }

  detail::FileCalls calls;
  const detail::Communicator& comm;
  std::string task;
  std::optional<detail::Draft> draft;  ///< On rank 0.
  std::string path;                    ///< Of the draft.
  bool all_ranks_write = false;
  NonFinite non_finite;  ///< In the field that was written last.
};

Writer::Writer(MPI_Comm comm, const std::string& file, Existing existing) {
  auto self = std::make_unique<State>(comm, file);
  std::string treatment;
  self->calls.begin("open", [&] {
    detail::check_name(file);
    treatment = detail::existing_text(existing);
  });
  agree_on(self->comm, "file name", file);
  agree_on(self->comm, "treatment of an existing file", treatment);
  self->on_first_rank([&] {
    self->draft.emplace(file, existing);
    self->path = self->draft->file().draft_path();
  });
  self->path = self->comm.broadcast(self->path);
  self->share_draft();
  self->on_first_rank([&] { self->draft->begin(); });
  state_ = std::move(self);
}

Writer::Writer(Writer&& other) noexcept = default;
Writer& Writer::operator=(Writer&& other) noexcept = default;
Writer::~Writer() = default;

Writer::State& Writer::state() const {
  if (!state_ || !detail::mpi_is_active()) {
    detail::fail(ErrorCode::invalid_state, "this Writer was committed or moved from, or MPI has been finalized.");
  }
  return *state_;
}

void Writer::write(const std::string& path, const AnyPlan& plan, Space space, FieldMemory<const void> field,
                   const Shape& batch_shape) {
  State& self = state();
  self.change([&] {
    const std::string full = detail::rooted(path);
    detail::LocalField local;
    self.calls.begin("write", [&] {
      detail::check_name(path);
      const Index batch = plan.options().batch;
      local = detail::local_field(self.comm, plan, space, field,
                                  batch_shape.empty() && batch > 1 ? Shape{batch} : batch_shape);
    });
    agree_on(self.comm, "dataset", fmt::format("{} {}", full, detail::shape_text(local.shape)));
    agree_on(self.comm, "space", detail::space_text(plan, space));
    detail::check_parts_fit_together(self.comm, local);

    Handle type;
    file_step(self.comm, self.task, [&] {
      const hid_t real = detail::real_type(plan.precision());
      type = plan.is_complex(space) ? detail::complex_type(real, "r", "i") : Handle(H5Tcopy(real));
    });
    self.on_first_rank([&] { self.draft->add_dataset(full, type, local.shape); });
    self.write_values(full, type, local, {plan.precision(), plan.is_complex(space)});
  });
}

NonFinite Writer::non_finite() const { return state().non_finite; }

void Writer::set_attribute(const std::string& name, const Attribute& value, const std::string& object) {
  set_wide_attribute(name, std::visit([](const auto& held) { return WideAttribute(held); }, value), object);
}

void Writer::set_wide_attribute(const std::string& name, const WideAttribute& value, const std::string& object) {
  State& self = state();
  self.change([&] {
    self.calls.begin("set_attribute", [&] {
      detail::check_name(name);
      detail::check_name(object);
    });
    agree_on(self.comm, "attribute", fmt::format("{} of {}", name, detail::rooted(object)));
    self.on_first_rank([&] { self.draft->set_attribute(detail::rooted(object), name, value); });
  });
}

void Writer::commit() {
  State& self = state();
  self.change([&] {
    self.calls.begin("commit");
    self.on_writing_ranks([&] { detail::flush_to_disk(self.path); });
    self.on_first_rank([&] { self.draft->commit(); });
  });
  state_.reset();
}

void Writer::agree(const std::optional<Error>& refusal) {
  State& self = state();
  self.change([&] { self.calls.agree(refusal); });
}

void Writer::abandon(const Error& cause) noexcept {
  if (state_) {
    state_->give_up(cause);
  }
}

}  // namespace dtfft::hdf5
