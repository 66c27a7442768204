#include <fmt/core.h>
#include <unistd.h>

#include <dtfft/hdf5.hpp>

#include "io/hdf5/attributes.hpp"
#include "io/hdf5/collective.hpp"
#include "io/hdf5/disk_space.hpp"
#include "io/hdf5/files.hpp"
#include "io/hdf5/number_types.hpp"
#include "io/hdf5/selections.hpp"
#include "io/transfer/tally.hpp"
#include "io/transfer/transfer.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

/// Gives the dataset its place in the file at once, and does not fill it: the blocks cover it.
void create_dataset(hid_t file, const std::string& path, hid_t type, const Shape& shape) {
  if (Handle::optional(H5Oopen(file, path.c_str(), H5P_DEFAULT)).is_open()) {
    refuse("{} is in the file already. Give each dataset a path of its own.", path);
  }
  const Handle linking(H5Pcreate(H5P_LINK_CREATE));
  checked(H5Pset_create_intermediate_group(linking, 1));
  checked(H5Pset_char_encoding(linking, H5T_CSET_UTF8));
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  checked(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  Handle dataset(H5Dcreate2(file, path.c_str(), type, make_dataspace(shape), linking, creation, H5P_DEFAULT));
  stamp_format_version(dataset);
  dataset.close();
}

/// No other program knows of a draft, so it needs no lock, which some file systems could not give.
Handle draft_access() {
  Handle properties = file_access();
  checked(H5Pset_file_locking(properties, false, true));
  return properties;
}

Handle open_alone(const std::string& path) { return Handle(H5Fopen(path.c_str(), H5F_ACC_RDWR, draft_access())); }

void edit(const std::string& path, const std::function<void(hid_t file)>& change) {
  Handle file = open_alone(path);
  change(file);
  file.close();
}

/// Returns whether that worked on all ranks. Collective.
bool create_through_mpi(const Communicator& comm, const std::string& path) {
  MPI_File file = MPI_FILE_NULL;
  const bool created =
      MPI_File_open(comm.get(), path.c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) == MPI_SUCCESS &&
      MPI_File_close(&file) == MPI_SUCCESS;
  return !comm.any(!created);
}

}  // namespace
}  // namespace dtfft::detail

namespace dtfft::hdf5 {

using detail::file_step;
using detail::Handle;

/// Between calls no rank holds the file open in HDF5, so a Writer can be destroyed at any time, on any rank alone.
struct [[gnu::visibility("hidden")]] Writer::State {
  State(MPI_Comm ranks, const std::string& file) : comm(ranks), task(fmt::format("write '{}'", file)) {}

  void on_first_rank(const std::function<void()>& work) const {
    file_step(comm, task, [&] { comm.rank() == 0 ? work() : void(); });
  }

  /// Runs one call of the Writer. If that fails, the file may be incomplete, and is given up.
  void change(const std::function<void()>& call) {
    try {
      call();
    } catch (...) {
      finished = true;
      draft.reset();
      throw;
    }
  }

  /// With a parallel HDF5, has MPI-IO create the draft anew, since Lustre takes hints for stripes only then.
  void share_draft() {
    // Some MPI-IO layers hang if only part of the ranks can open the file.
    if (!detail::hdf5_is_parallel() || comm.size() == 1 || comm.any(access(path.c_str(), R_OK | W_OK) != 0)) {
      return;
    }
    on_first_rank([&] { draft->vacate(); });
    all_ranks_write = detail::create_through_mpi(comm, path);
    on_first_rank([&] { draft->reopen(); });
  }

  [[nodiscard]] bool this_rank_writes() const { return all_ranks_write || comm.rank() == 0; }

  /// Fills a dataset that rank 0 has created.
  void write_values(const std::string& dataset_path, hid_t type, const detail::LocalField& field,
                    detail::Element element) {
    Handle file;
    Handle dataset;
    file_step(comm, task, [&] {
      if (this_rank_writes()) {
        file = all_ranks_write ? detail::open_collectively(comm, path) : detail::open_alone(path);
        dataset = Handle(H5Dopen2(file, dataset_path.c_str(), H5P_DEFAULT));
      }
    });
    detail::Tally tally(field.shape);
    const detail::Transfer transfer{.comm = comm,
                                    .task = task,
                                    .field = field,
                                    .limits = detail::buffer_limits(field.device),
                                    .has_file = this_rank_writes()};
    transfer.out_of_field([&](const detail::Hyperslab& block, const std::byte* values) {
      tally.add_non_finite(block, values, element);
      detail::checked(H5Dwrite(dataset, type, detail::make_dataspace(block.count),
                               detail::select_slab(field.shape, block), H5P_DEFAULT, values));
    });
    file_step(comm, task, [&] { this_rank_writes() ? dataset.close() : void(); });
    file_step(comm, task, [&] { this_rank_writes() ? file.close() : void(); });
    non_finite = tally.total(comm);
  }

  detail::Communicator comm;
  std::string task;
  std::optional<detail::AtomicFile> draft;  ///< On rank 0.
  std::string path;                         ///< Of the draft.
  bool all_ranks_write = false;
  bool finished = false;  ///< Committed, or given up.
  NonFinite non_finite;   ///< In the field that was written last.
};

Writer::Writer(MPI_Comm comm, const std::string& file, Existing existing) {
  auto self = std::make_unique<State>(comm, file);
  detail::agree(self->comm, "file name", file);
  self->on_first_rank([&] {
    using IfExists = detail::AtomicFile::IfExists;
    self->draft.emplace(file, existing == Existing::refuse ? IfExists::refuse : IfExists::replace);
    self->path = self->draft->draft_path();
  });
  self->path = self->comm.broadcast(self->path);
  self->share_draft();
  self->on_first_rank([&] {
    detail::reserve_space(*self->draft, 0);
    Handle created(H5Fcreate(self->path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, detail::draft_access()));
    detail::stamp_format_version(created);
    created.close();
  });
  state_ = std::move(self);
}

Writer::Writer(Writer&& other) noexcept = default;
Writer& Writer::operator=(Writer&& other) noexcept = default;
Writer::~Writer() = default;

Writer::State& Writer::state() const {
  if (!state_ || state_->finished || !detail::mpi_is_active()) {
    detail::fail(ErrorCode::invalid_state,
                 "this Writer was committed or moved from, one of its calls failed, or MPI has been finalized.");
  }
  return *state_;
}

void Writer::write(const std::string& path, const AnyPlan& plan, Space space, FieldMemory<const void> field,
                   const Shape& batch_shape) {
  State& self = state();
  self.change([&] {
    const std::string full = detail::rooted(path);
    detail::LocalField local;
    Handle type;
    file_step(self.comm, self.task, [&] {
      const Index batch = plan.options().batch;
      local = detail::local_field(self.comm, plan, space, field,
                                  batch_shape.empty() && batch > 1 ? Shape{batch} : batch_shape);
      const hid_t real = detail::real_type(plan.precision());
      type = plan.is_complex(space) ? detail::complex_type(real, "r", "i") : Handle(H5Tcopy(real));
    });
    detail::agree(self.comm, "dataset",
                  fmt::format("{} {} from space {}", full, detail::shape_text(local.shape), static_cast<int>(space)));

    self.on_first_rank([&] {
      detail::reserve_space(*self.draft, detail::volume(local.shape) * local.patch.element_bytes);
      detail::edit(self.path, [&](hid_t file) { detail::create_dataset(file, full, type, local.shape); });
    });
    self.write_values(full, type, local, {plan.precision(), plan.is_complex(space)});
  });
}

NonFinite Writer::non_finite() const { return state().non_finite; }

void Writer::set_attribute(const std::string& name, const Attribute& value, const std::string& object) {
  State& self = state();
  self.change([&] {
    self.on_first_rank([&] {
      const auto* text = std::get_if<std::string>(&value);  // HDF5 bounds the others to 64 KiB.
      detail::reserve_space(*self.draft, text == nullptr ? 0 : std::ssize(*text));
      detail::edit(self.path, [&](hid_t file) {
        detail::write_attribute(Handle(H5Oopen(file, detail::rooted(object).c_str(), H5P_DEFAULT)), name, value);
      });
    });
  });
}

void Writer::commit() {
  State& self = state();
  self.change([&] {
    file_step(self.comm, self.task, [&] { self.all_ranks_write ? detail::flush_to_disk(self.path) : void(); });
    self.on_first_rank([&] {
      detail::release_space(*self.draft);
      self.draft->commit();
    });
  });
  self.draft.reset();
  self.finished = true;
}

}  // namespace dtfft::hdf5
