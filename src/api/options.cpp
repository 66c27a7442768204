#include <dtfft/options.hpp>

#include "plans/problem/option_text.hpp"

namespace dtfft {

Options& Options::set(std::string_view key, std::string_view value) {
  Options changed = *this;
  detail::set_option(changed, key, value);
  return *this = std::move(changed);
}

std::string Options::get(std::string_view key) const { return detail::option_text(*this, key); }

}  // namespace dtfft
