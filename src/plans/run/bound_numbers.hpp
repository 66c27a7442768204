#pragma once

#include <memory>
#include <span>
#include <vector>

#include "geometry/formula/call_numbers.hpp"
#include "runtime/gpu/gpu.hpp"
#include "runtime/mpi/all_totals.hpp"
#include "runtime/mpi/communicators.hpp"

namespace dtfft::detail {

/// The numbers and the totals of a formula while it runs.
class BoundNumbers {
 public:
  /// Collective.
  BoundNumbers(std::shared_ptr<const CallNumbers> numbers, const Communicators& ranks);
  BoundNumbers(const BoundNumbers&) = delete;
  BoundNumbers& operator=(const BoundNumbers&) = delete;
  ~BoundNumbers();

  [[nodiscard]] std::span<const double> values() const { return values_; }

  /// On the plan's device.
  [[nodiscard]] std::uint64_t* totals() const { return reinterpret_cast<std::uint64_t*>(own_.get()); }

  void begin(Addresses arguments);
  void clear_totals(Stream stream);

  /// Begins to combine the totals that the work on a stream will leave.
  void start_combining(Stream stream);

  /// Whether all ranks' totals have been combined, and the numbers calculated from them.
  bool try_combining();

  void write_results(Addresses arguments) const;

 private:
  [[nodiscard]] std::span<const std::uint64_t> combined() const;
  [[nodiscard]] Index bytes() const { return numbers_->total_count() * Index{sizeof(std::uint64_t)}; }

  std::shared_ptr<const CallNumbers> numbers_;
  std::vector<double> values_;
  Memory own_;      ///< This rank's totals so far.
  Memory on_host_;  ///< A copy of a GPU's.
  GpuObject copied_;
  std::shared_ptr<AllTotals> all_;  ///< Null if the formula has no totals.
  bool is_reducing_ = false;
};

}  // namespace dtfft::detail
