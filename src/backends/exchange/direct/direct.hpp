#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backends/exchange/transport.hpp"
#include "backends/exchange/workspace_memory.hpp"

// The ranks of a node map each other's workspace, and a Stage writes each block where its owner will read it. Blocks
// for other nodes travel by NCCL or MPI. The memory lives until its last mapping ends, so each rank can let go alone.
namespace dtfft::detail {

/// What the two devices' ways of signalling have in common.
class BoundDirect : public BoundTransport {
 public:
  explicit BoundDirect(const Communicators& ranks);

  std::vector<std::unique_ptr<BoundExchange>> bind(std::span<const Exchange> exchanges) override {
    return far_->bind(exchanges);
  }
  [[nodiscard]] bool blocks() const override { return far_->blocks(); }
  [[nodiscard]] bool claim_for_start() override { return far_->claim_for_start(); }
  void stop_sharing() override { far_->stop_sharing(); }
  void poll() override { far_->poll(); }
  void flush() override { far_->flush(); }
  void check_health() const override { far_->check_health(); }
  [[nodiscard]] bool exchanges_need_host() const override { return far_->exchanges_need_host(); }
  void abandon() noexcept override { far_->abandon(); }
  [[nodiscard]] bool try_drain() override { return far_->try_drain(); }
  [[nodiscard]] bool has_settled() noexcept override { return far_->has_settled(); }

 protected:
  std::unique_ptr<BoundTransport> far_;  ///< Carries the blocks for other nodes.
};

/// Runs `work`, which fails alike on the ranks of a node if it communicates among them. A failure on any node means
/// that this back end cannot run here.
void map_together(const Communicators& ranks, const std::function<void()>& work);

/// Why a node cannot hold a shared window in which this rank has `bytes`, or an empty text. Collective.
std::string why_no_host_window(const Communicators& ranks, Index bytes);

// All of these are collective.
WorkspaceMemory map_host_workspaces(const Communicators& ranks, Index bytes);
WorkspaceMemory map_gpu_workspaces(const Communicators& ranks, Index bytes);
std::unique_ptr<BoundTransport> bind_host_window(const Communicators& ranks);
std::unique_ptr<BoundTransport> bind_gpu_window(const Communicators& ranks);

}  // namespace dtfft::detail
