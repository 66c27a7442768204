#pragma once

// MPI has no call that tells what it runs over. The libraries and the devices that this process has open do.
namespace dtfft::detail {

/// Whether it uses InfiniBand, RoCE, EFA, Slingshot, Omni-Path or Aries. If not, MPI reaches other nodes by TCP.
bool has_rdma_network();

/// Whether UCX is there without its CUDA module. Open MPI then calls itself CUDA-aware, and crashes on GPU memory.
bool has_ucx_without_cuda();

/// Whether UCC or HCOLL is there. They wait for the other ranks in MPI_Comm_free, as the standard allows.
bool freeing_a_communicator_may_wait();

}  // namespace dtfft::detail
