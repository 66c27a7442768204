#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "io/ranks/sent_fields.hpp"
#include "runtime/mpi/communicator.hpp"

// Sends a value that is made of numbers, strings, vectors, optionals, variants and structures with DTFFT_SENT_FIELDS.
namespace dtfft::detail {

template <class T>
concept HasSentFields = requires(T& value) {
  visit_fields(value, nullptr);
};

template <class T>
void pack(const T& value, std::string& bytes) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
  } else if constexpr (HasSentFields<T>) {
    visit_fields(const_cast<T&>(value), [&](const auto&... fields) { (pack(fields, bytes), ...); });
  } else if constexpr (requires { value.has_value(); }) {
    pack(value.has_value(), bytes);
    pack(value.value_or(typename T::value_type{}), bytes);
  } else if constexpr (requires { value.index(); }) {
    pack(value.index(), bytes);
    std::visit([&](const auto& held) { pack(held, bytes); }, value);
  } else {
    pack(value.size(), bytes);
    for (const auto& item : value) {
      pack(item, bytes);
    }
  }
}

template <class Variant, std::size_t candidate = 0>
Variant variant_holding(std::size_t index) {
  if constexpr (candidate + 1 < std::variant_size_v<Variant>) {
    if (index != candidate) {
      return variant_holding<Variant, candidate + 1>(index);
    }
  }
  return Variant(std::in_place_index<candidate>);
}

/// Takes a value from the front of `bytes`.
template <class T>
T unpack(std::string_view& bytes) {
  const auto into = [&]<class Part>(Part& part) { part = unpack<Part>(bytes); };
  T value{};
  if constexpr (std::is_trivially_copyable_v<T>) {
    bytes.copy(reinterpret_cast<char*>(&value), sizeof(value));
    bytes.remove_prefix(sizeof(value));
  } else if constexpr (HasSentFields<T>) {
    visit_fields(value, [&](auto&... fields) { (into(fields), ...); });
  } else if constexpr (requires { value.has_value(); }) {
    const bool present = unpack<bool>(bytes);
    into(value.emplace());
    return present ? value : T{};
  } else if constexpr (requires { value.index(); }) {
    value = variant_holding<T>(unpack<std::size_t>(bytes));
    std::visit(into, value);
  } else {
    value.resize(unpack<std::size_t>(bytes));
    for (auto& item : value) {
      into(item);
    }
  }
  return value;
}

/// The value of the lowest rank that `offers` one. Collective.
template <class T>
T first_offered(const Communicator& comm, const T& value, bool offers) {
  std::string mine;
  if (offers) {
    pack(value, mine);
  }
  const std::string first = comm.first_nonempty(mine);
  std::string_view rest = first;
  return unpack<T>(rest);
}

/// Rank 0's value. Collective.
template <class T>
T from_first_rank(const Communicator& comm, const T& value) {
  return first_offered(comm, value, comm.rank() == 0);
}

}  // namespace dtfft::detail
