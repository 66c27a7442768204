#pragma once

#include <dtfft/types.hpp>
#include <map>
#include <memory>
#include <string>
#include <typeindex>
#include <utility>

namespace dtfft::detail {

/// What the Stages of one Schedule hold together, such as twiddles and libraries' plans. Rounds, chunks and separate
/// fields repeat a transform in many Stages, which run one at a time. It is needed only while they are bound.
class SharedTables {
 public:
  /// The table of this type and key. If there is none yet, `make` returns it as a shared_ptr. A key holds all that the
  /// table depends on.
  template <class Table, class Make>
  std::shared_ptr<Table> get(const std::string& key, Make make) {
    const std::pair<std::type_index, std::string> entry(typeid(Table), key);
    if (!tables_.contains(entry)) {
      std::shared_ptr<Table> made = make();
      tables_.emplace(entry, std::move(made));
    }
    return std::static_pointer_cast<Table>(tables_.at(entry));
  }

  /// Whoever makes a table says how large it is, if that is known.
  void count(Index bytes) { bytes_ += bytes; }
  [[nodiscard]] Index bytes() const { return bytes_; }

 private:
  std::map<std::pair<std::type_index, std::string>, std::shared_ptr<void>> tables_;
  Index bytes_ = 0;
};

}  // namespace dtfft::detail
