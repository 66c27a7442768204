#pragma once

#include <dtfft/error.hpp>
#include <dtfft/options.hpp>
#include <string>
#include <utility>
#include <vector>

namespace dtfft::detail {

/// Sets an option from its text form. An unknown key or value is an Error, and leaves the options as they were.
void set_option(Options& options, std::string_view key, std::string_view value);

/// The text form of an option. It is empty for one that is left to the environment, and for an empty per-axis list.
std::string option_text(const Options& options, std::string_view key);

/// Fills what the program left unset from DTFFT_GRID and so on, and then with the defaults.
Options with_environment(Options options);

/// A line such as "DTFFT_GRID=2x2" for each option that with_environment() takes from there.
std::string variables_in_use(const Options& given);

/// The error, with a sentence on each of those variables whose option it speaks of.
Error naming_variables(const Error& error, std::string_view variables);

/// A sentence for each variable of the environment that starts with DTFFT_, but sets no option.
std::vector<std::string> ignored_variables();

/// Gives every unset option its default, so that a plan made from them reads no variable.
Options without_environment(Options options);

/// Every key with its value as text, for options that are all set. Throws for a value that Options::set would refuse.
std::vector<std::pair<std::string, std::string>> option_texts(const Options& options);

std::string grid_text(Grid grid);

}  // namespace dtfft::detail
