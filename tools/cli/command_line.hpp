#pragma once

#include <CLI/CLI.hpp>
#include <limits>
#include <string>
#include <vector>

#include "cli/spec.hpp"

// What the command lines of dtfft and dtfft_benchmark share. CLI11 is slow to compile, so each program declares all of
// its flags in its main.cpp, and hands their values to the commands as plain structures.
namespace dtfft::cli {

// Checks for Option::transform(). CLI11's own read 010 as octal, take nan as a number, and refuse " 8".

CLI::Validator whole_number(Index least, Index most = std::numeric_limits<int>::max());
CLI::Validator real_number();                                    ///< Finite, and not negative.
CLI::Validator signed_number();                                  ///< Finite.
CLI::Validator one_of(const std::vector<std::string>& words);    ///< In any letter case.
CLI::Validator index_in(const std::vector<std::string>& words);  ///< The same, for an enumeration.

/// A flag for a whole number from 1 to `most`. Here and below, what the variable holds is the default.
template <class Integer>
CLI::Option* add_count(CLI::App& command, const std::string& name, Integer& value, const std::string& help,
                       Index most = std::numeric_limits<int>::max()) {
  return command.add_option(name, value, help)->type_name("N")->capture_default_str()->transform(whole_number(1, most));
}

inline CLI::Option* add_number(CLI::App& command, const std::string& name, double& value, const std::string& help) {
  return command.add_option(name, value, help)->capture_default_str()->transform(real_number());
}

/// Lets a flag be given many times, with one value each time.
CLI::Option* repeatable(CLI::Option* flag);

/// --dims, --kind and --precision, once each or repeatable.
void add_spec_flags(CLI::App& command, TransformSpec& spec);
void add_spec_flags(CLI::App& command, SpecLists& lists);

void add_device_flag(CLI::App& command, std::string& device);
void add_set_flag(CLI::App& command, std::vector<std::string>& settings);
void add_json_flag(CLI::App& command, bool& json);

/// The whole of a `main`. `add_commands` adds subcommands, whose callbacks run on every rank and fail by throwing.
/// Help and errors are printed once. Returns the exit status.
int run_program(const std::string& name, const std::string& summary, void (*add_commands)(CLI::App&), int argc,
                char** argv);

}  // namespace dtfft::cli
