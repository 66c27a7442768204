#pragma once

#include <mpi.h>

#include <array>
#include <dtfft/error.hpp>
#include <exception>
#include <functional>
#include <new>
#include <string>

#include "support/fail.hpp"

// How an error on one rank becomes the same error on all. The command compiles this too, so it needs nothing that the
// library does not export.
namespace dtfft::detail {

/// Throws if an MPI call failed.
inline void check_mpi(int status, const char* call) {
  if (status != MPI_SUCCESS) {
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    fail(ErrorCode::mpi, "{} failed: {}.", call, text.data());
  }
}

/// The Error that stands for the exception being handled, whatever its type.
inline Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::out_of_memory, "the host is out of memory. Use a smaller size or more nodes."};
  } catch (const std::exception& error) {
    return {ErrorCode::internal, error.what()};
  } catch (...) {
    return {ErrorCode::internal, "an unknown exception was thrown."};
  }
}

/// Collective, as is all below.
inline std::string broadcast_text(MPI_Comm comm, std::string text, int root) {
  int length = static_cast<int>(text.size());
  check_mpi(MPI_Bcast(&length, 1, MPI_INT, root, comm), "MPI_Bcast");
  text.resize(static_cast<std::size_t>(length));
  check_mpi(MPI_Bcast(text.data(), length, MPI_CHAR, root, comm), "MPI_Bcast");
  return text;
}

/// The text of the lowest rank whose text is not empty.
inline std::string first_nonempty_text(MPI_Comm comm, const std::string& text) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  int root = size;
  if (!text.empty()) {
    MPI_Comm_rank(comm, &root);
  }
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &root, 1, MPI_INT, MPI_MIN, comm), "MPI_Allreduce");
  return root == size ? "" : broadcast_text(comm, text, root);
}

/// Runs `work`, which must not communicate. If it throws on any rank, every rank throws the lowest one's Error.
inline void together(MPI_Comm comm, const std::function<void()>& work) {
  std::string failure;  // The code as one character, then the message.
  try {
    work();
  } catch (...) {
    const Error error = current_error();
    failure = static_cast<char>(error.code()) + std::string(error.what());
  }
  if (failure = first_nonempty_text(comm, failure); !failure.empty()) {
    throw Error(static_cast<ErrorCode>(failure[0]), failure.substr(1));
  }
}

}  // namespace dtfft::detail
