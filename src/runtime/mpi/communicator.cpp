#include "runtime/mpi/communicator.hpp"

#include <atomic>
#include <numeric>
#include <utility>

#include "runtime/hooks.hpp"
#include "runtime/mpi/retired_communicators.hpp"
#include "runtime/mpi/underlay.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

template <class T>
T reduce(T value, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &value, 1, type, op, comm), "MPI_Allreduce");
  return value;
}

/// Numbers a communicator when it is first seen. Its handle would not do, since MPI uses those again.
Index number_of(MPI_Comm comm) {
  static const int key = [] {
    int made = MPI_KEYVAL_INVALID;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &made, nullptr),
              "MPI_Comm_create_keyval");
    return made;
  }();
  static std::atomic<std::intptr_t> last = 0;
  void* number = nullptr;
  int found = 0;
  check_mpi(MPI_Comm_get_attr(comm, key, static_cast<void*>(&number), &found), "MPI_Comm_get_attr");
  if (found == 0) {
    number = reinterpret_cast<void*>(++last);  // NOLINT(performance-no-int-to-ptr): an attribute is a pointer.
    check_mpi(MPI_Comm_set_attr(comm, key, number), "MPI_Comm_set_attr");
  }
  return reinterpret_cast<std::intptr_t>(number);
}

}  // namespace

bool mpi_is_active() noexcept {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

Communicator::Communicator(MPI_Comm comm) {
  if (!mpi_is_active()) {
    fail(ErrorCode::invalid_state, "MPI is not running. Call dtfft between MPI_Init and MPI_Finalize.");
  }
  if (comm == MPI_COMM_NULL) {
    refuse("the communicator is MPI_COMM_NULL. Only its members can call dtfft on a communicator.");
  }
  int inter = 0;
  check_mpi(MPI_Comm_test_inter(comm, &inter), "MPI_Comm_test_inter");
  if (inter != 0) {
    refuse("the communicator is an intercommunicator. Merge it with MPI_Intercomm_merge first.");
  }
  origin_ = number_of(comm);
  check_mpi(MPI_Comm_dup(comm, &comm_), "MPI_Comm_dup");
  adopt();
  prepare_to_retire(size_ > 1 && any(freeing_a_communicator_may_wait()));
}

Communicator::Communicator(Communicator&& other) noexcept
    : comm_(std::exchange(other.comm_, MPI_COMM_NULL)),
      rank_(other.rank_),
      size_(other.size_),
      origin_(other.origin_),
      retiring_number_(other.retiring_number_) {}

Communicator::~Communicator() {
  if (comm_ == MPI_COMM_NULL || !mpi_is_active()) {
    return;
  }
  if (retiring_number_ == 0) {
    MPI_Comm_free(&comm_);
  } else {
    retire_communicator(comm_, retiring_number_);
  }
}

void Communicator::prepare_to_retire(bool must_retire) {
  if (must_retire) {
    free_retired_communicators(comm_);
    retiring_number_ = number_for_retiring(comm_);
  }
}

void Communicator::adopt() {
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
}

void Communicator::make_progress() const {
  constexpr int unused_tag = 0;
  int found = 0;
  check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, unused_tag, comm_, &found, MPI_STATUS_IGNORE), "MPI_Iprobe");
}

Communicator Communicator::split(int colour) const {
  Communicator part;
  check_mpi(MPI_Comm_split(comm_, colour, rank_, &part.comm_), "MPI_Comm_split");
  part.adopt();
  part.prepare_to_retire(retiring_number_ != 0);
  return part;
}

Communicator Communicator::node() const {
  Communicator part;
  check_mpi(MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part.comm_), "MPI_Comm_split_type");
  part.adopt();
  part.prepare_to_retire(retiring_number_ != 0);
  if (const auto& node_of = test_hooks().node_of) {
    return part.split(node_of(rank_));
  }
  return part;
}

void Communicator::barrier() const { check_mpi(MPI_Barrier(comm_), "MPI_Barrier"); }
double Communicator::max(double value) const { return reduce(value, MPI_DOUBLE, MPI_MAX, comm_); }
Index Communicator::max(Index value) const { return reduce(value, MPI_INT64_T, MPI_MAX, comm_); }
Index Communicator::sum(Index value) const { return reduce(value, MPI_INT64_T, MPI_SUM, comm_); }
std::uint64_t Communicator::common_bits(std::uint64_t bits) const {
  return reduce(bits, MPI_UINT64_T, MPI_BAND, comm_);
}

std::string Communicator::broadcast(std::string text, int root) const {
  return broadcast_text(comm_, std::move(text), root);
}

std::string Communicator::first_nonempty(const std::string& text) const { return first_nonempty_text(comm_, text); }

std::vector<std::string> Communicator::gather(const std::string& text) const {
  const int length = static_cast<int>(text.size());
  const std::vector<int> lengths = all_gather_one(length);
  std::vector<int> offsets(lengths.size());
  std::exclusive_scan(lengths.begin(), lengths.end(), offsets.begin(), 0);
  std::string all(rank_ == 0 ? offsets.back() + lengths.back() : 0, '\0');
  check_mpi(MPI_Gatherv(text.data(), length, MPI_CHAR, all.data(), lengths.data(), offsets.data(), MPI_CHAR, 0, comm_),
            "MPI_Gatherv");
  std::vector<std::string> texts;
  for (int rank = 0; rank_ == 0 && rank < size_; ++rank) {
    texts.push_back(all.substr(offsets[rank], lengths[rank]));
  }
  return texts;
}

void Communicator::together(const std::function<void()>& work) const { detail::together(comm_, work); }

}  // namespace dtfft::detail
