#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <dtfft/types.hpp>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <vector>

// NOLINTBEGIN(google-explicit-constructor,bugprone-forwarding-reference-overload): callers pass their own arrays.
namespace dtfft {

/// A pointer, or an array with data() and size() such as a Buffer, a vector or a span. The plan checks an array's size.
template <class T>
struct Field {
  T* data = nullptr;
  Index size = -1;

  Field(T* pointer) : data(pointer) {}

  template <class Array>
  requires requires(Array& array) {
    { std::data(array) } -> std::convertible_to<T*>;
    std::size(array);
  }
  Field(Array&& array) : data(std::data(array)), size(static_cast<Index>(std::size(array))) {}
};

/// Several Fields, each in an array of its own: `{u, v, w}`, or a container of them. Up to 16 need no allocation.
template <class T>
class Fields {
 public:
  using Address = std::conditional_t<std::is_const_v<T>, const void*, void*>;

  Fields(std::initializer_list<Field<T>> fields) { take(fields); }

  template <class Container>
  requires std::convertible_to<decltype(*std::begin(std::declval<Container&>())), Field<T>> Fields(Container&& fields) {
    take(fields);
  }

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] const Address* addresses() const { return many_.empty() ? few_.data() : many_.data(); }

  /// The elements of the shortest array, or -1 if all are pointers.
  [[nodiscard]] Index least_size() const { return least_size_; }

 private:
  template <class Container>
  void take(Container& fields) {
    many_.resize(std::size(fields) > few_.size() ? std::size(fields) : 0);
    Address* const addresses = many_.empty() ? few_.data() : many_.data();
    for (const Field<T> field : fields) {
      addresses[count_++] = field.data;
      if (field.size >= 0) {
        least_size_ = least_size_ < 0 ? field.size : std::min(least_size_, field.size);
      }
    }
  }

  std::array<Address, 16> few_{};
  std::vector<Address> many_;
  Index count_ = 0;
  Index least_size_ = -1;
};

}  // namespace dtfft
// NOLINTEND(google-explicit-constructor,bugprone-forwarding-reference-overload)
