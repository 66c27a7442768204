#include "io/transfer/block_exchange.hpp"

#include <algorithm>

namespace dtfft::detail {
namespace {

constexpr int block_tag = 0;

/// The elements of `part` within a dense block, from the first of them on.
MPI_Datatype datatype_of(const Hyperslab& part, const Patch& block) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  check_mpi(MPI_Type_contiguous(static_cast<int>(part.count.back() * block.element_bytes), MPI_BYTE, &type),
            "MPI_Type_contiguous");
  for (Index axis = std::ssize(part.count) - 2; axis >= 0; --axis) {
    MPI_Datatype inner = type;
    check_mpi(MPI_Type_create_hvector(static_cast<int>(part.count[axis]), 1, block.stride[axis] * block.element_bytes,
                                      inner, &type),
              "MPI_Type_create_hvector");
    MPI_Type_free(&inner);
  }
  check_mpi(MPI_Type_commit(&type), "MPI_Type_commit");
  return type;
}

}  // namespace

BlockExchange::BlockExchange(const Communicator& comm, const Patch& owned, Index message_bytes)
    : comm_(comm),
      message_elements_(std::max<Index>(message_bytes / owned.element_bytes, 1)),
      owned_(of_all_ranks(owned.slab)) {
  const Index elements = std::min(message_elements_, volume(owned.slab.count));
  comm.together([&] { message_ = allocate(Device::cpu, elements * owned.element_bytes); });
}

void BlockExchange::to_owners(const Patch& block, const Patch& field) const { exchange(block, field, Flow::to_owners); }

void BlockExchange::from_owners(const Patch& field, const Patch& block) const {
  exchange(block, field, Flow::from_owners);
}

// Every block's side is posted before any owner waits, so the blocking calls cannot wait for each other.
void BlockExchange::exchange(const Patch& block, const Patch& field, Flow flow) const {
  const std::vector<Hyperslab> blocks = of_all_ranks(block.slab);
  std::vector<MPI_Request> requests = post(block, flow);
  for (int distance = 1; distance < comm_.size(); ++distance) {
    const int peer = (comm_.rank() + distance) % comm_.size();
    for (const Hyperslab& part : messages(blocks[peer], comm_.rank())) {
      const Patch message = dense_patch(part, message_.get(), field.element_bytes);
      const auto bytes = static_cast<int>(volume(part.count) * field.element_bytes);
      if (flow == Flow::to_owners) {
        check_mpi(MPI_Recv(message.origin, bytes, MPI_BYTE, peer, block_tag, comm_.get(), MPI_STATUS_IGNORE),
                  "MPI_Recv");
        copy_common(message, field);
      } else {
        copy_common(field, message);
        check_mpi(MPI_Send(message.origin, bytes, MPI_BYTE, peer, block_tag, comm_.get()), "MPI_Send");
      }
    }
  }
  check_mpi(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE), "MPI_Waitall");
  if (!overlap(block.slab, field.slab)) {
    return;
  }
  if (flow == Flow::to_owners) {
    copy_common(block, field);
  } else {
    copy_common(field, block);
  }
}

std::vector<Hyperslab> BlockExchange::of_all_ranks(const Hyperslab& slab) const {
  Shape mine = slab.start;
  mine.insert(mine.end(), slab.count.begin(), slab.count.end());
  const Shape all = comm_.all_gather<Index>(mine);
  const Index axes = std::ssize(slab.start);
  std::vector<Hyperslab> slabs;
  for (auto next = all.begin(); next != all.end(); next += 2 * axes) {
    slabs.push_back({Shape(next, next + axes), Shape(next + axes, next + 2 * axes)});
  }
  return slabs;
}

std::vector<Hyperslab> BlockExchange::messages(const Hyperslab& block, int owner) const {
  return overlap(block, owned_[owner]) ? cut(intersection(block, owned_[owner]), {}, message_elements_)
                                       : std::vector<Hyperslab>{};
}

std::vector<MPI_Request> BlockExchange::post(const Patch& block, Flow flow) const {
  std::vector<MPI_Request> requests;
  for (int distance = 1; distance < comm_.size(); ++distance) {
    const int owner = (comm_.rank() + distance) % comm_.size();
    for (const Hyperslab& part : messages(block.slab, owner)) {
      std::byte* const first = block.origin + block.byte_offset(part.start);
      MPI_Datatype type = datatype_of(part, block);
      MPI_Request& request = requests.emplace_back();
      if (flow == Flow::to_owners) {
        check_mpi(MPI_Isend(first, 1, type, owner, block_tag, comm_.get(), &request), "MPI_Isend");
      } else {
        check_mpi(MPI_Irecv(first, 1, type, owner, block_tag, comm_.get(), &request), "MPI_Irecv");
      }
      MPI_Type_free(&type);
    }
  }
  return requests;
}

}  // namespace dtfft::detail
