// Fills the table through which generated code finds its Areas. It serves every Stage, and so is compiled once.
#pragma once

struct Table {
  unsigned long long entries[64];
};

/// Kernel arguments are copied at the launch, so unlike a copy from the host this is safe to queue and to capture.
extern "C" __global__ void set_table(unsigned long long* to, const Table from) {
  to[threadIdx.x] = from.entries[threadIdx.x];
}
