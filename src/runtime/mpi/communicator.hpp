#pragma once

#include <mpi.h>

#include <cstddef>
#include <dtfft/error.hpp>
#include <dtfft/types.hpp>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "runtime/mpi/together.hpp"

namespace dtfft::detail {

/// Whether MPI is initialised and not yet finalised.
bool mpi_is_active() noexcept;

/// A communicator of the library's own, on which MPI returns errors instead of aborting.
class Communicator {
 public:
  /// Duplicates the caller's communicator. Collective.
  explicit Communicator(MPI_Comm comm);
  Communicator(Communicator&& other) noexcept;
  Communicator& operator=(Communicator&&) = delete;

  /// Waits for no other rank.
  ~Communicator();

  [[nodiscard]] MPI_Comm get() const { return comm_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// A number that this process gives to all duplicates of one communicator of the caller's, and to no others.
  [[nodiscard]] Index origin() const { return origin_; }

  /// Lets MPI move the messages that are in flight, the caller's too. A loop that waits outside MPI must call it.
  void make_progress() const;

  // All that follows is collective.

  /// The ranks that give the same colour, in their present order.
  [[nodiscard]] Communicator split(int colour) const;

  /// The ranks that share memory with this one, in their present order.
  [[nodiscard]] Communicator node() const;

  void barrier() const;
  [[nodiscard]] double max(double value) const;
  [[nodiscard]] Index max(Index value) const;
  [[nodiscard]] Index sum(Index value) const;
  [[nodiscard]] std::uint64_t common_bits(std::uint64_t bits) const;
  [[nodiscard]] bool any(bool value) const { return max(Index{value ? 1 : 0}) != 0; }
  [[nodiscard]] std::string broadcast(std::string text, int root = 0) const;

  /// The text of the lowest rank whose text is not empty.
  [[nodiscard]] std::string first_nonempty(const std::string& text) const;

  /// Every rank's text, on rank 0.
  [[nodiscard]] std::vector<std::string> gather(const std::string& text) const;

  /// Every rank's values, rank after rank. All give the same number of them.
  template <class T>
  [[nodiscard]] std::vector<T> all_gather(std::span<const T> mine) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> all(mine.size() * static_cast<std::size_t>(size_));
    const int bytes = static_cast<int>(mine.size_bytes());
    check_mpi(MPI_Allgather(mine.data(), bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, comm_), "MPI_Allgather");
    return all;
  }

  template <class T>
  [[nodiscard]] std::vector<T> all_gather_one(const T& mine) const {
    return all_gather(std::span<const T>(&mine, 1));
  }

  /// Runs `work`, which must not communicate. If it throws on any rank, every rank throws the lowest one's Error.
  void together(const std::function<void()>& work) const;

 private:
  Communicator() = default;
  void adopt();
  void prepare_to_retire(bool must_retire);

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  Index origin_ = 0;
  Index retiring_number_ = 0;  ///< 0 if it can simply be freed.
};

}  // namespace dtfft::detail
