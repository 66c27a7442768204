#include "cli/command_line.hpp"

#include <algorithm>
#include <charconv>
#include <dtfft/system.hpp>

#include "cli/ranks.hpp"

namespace dtfft::cli {
namespace {

constexpr std::size_t help_column = 40;
constexpr const char* dims_help = "Sizes, such as 512x512x256; x varies fastest";

/// Replaces the text by what `read` makes of it, and refuses it if that is nothing.
CLI::Validator needing(const std::string& what, const std::function<std::optional<std::string>(std::string)>& read) {
  const auto check = [=](std::string& text) {
    const std::optional<std::string> value = read(std::string(detail::trim(text)));
    const std::string complaint = fmt::format("needs {}, but was given '{}'", what, text);
    text = value.value_or(text);
    return value ? "" : complaint;
  };
  return {check, ""};
}

template <class Number>
CLI::Validator number_between(Number least, Number most, const std::string& what) {
  return needing(what, [=](const std::string& text) {
    Number value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const bool valid = error == std::errc{} && end == text.data() + text.size() && value >= least && value <= most;
    return valid ? std::optional(fmt::format("{}", value)) : std::nullopt;
  });
}

template <class Kinds>
CLI::Option* add_kind_flag(CLI::App& command, Kinds& kinds, Kind usual) {
  return command.add_option("--kind", kinds, "Complex, real to complex, or real to real")
      ->type_name("c2c|r2c|r2r")
      ->default_str(name_of(usual))
      ->transform(index_in(kind_names()));
}

template <class Precisions>
CLI::Option* add_precision_flag(CLI::App& command, Precisions& precisions, Precision usual) {
  return command.add_option("--precision", precisions, "Floating-point precision")
      ->type_name("single|double")
      ->default_str(name_of(usual))
      ->transform(index_in(precision_names()));
}

void refuse_repeated_flags(const CLI::App& command) {
  for (const CLI::Option* flag : command.get_options()) {
    if (flag->count() > 1 && flag->get_multi_option_policy() != CLI::MultiOptionPolicy::TakeAll) {
      refuse("{} was given {} times. Give it once.", flag->get_name(), flag->count());
    }
  }
}

/// A newer CLI11 would break the footer's lines anew, and with them its examples.
std::string help_text(CLI::App& program) {
  const auto chosen = program.get_subcommands();
  CLI::App& command = chosen.empty() ? program : *chosen[0];
  const std::string footer = command.get_footer();
  command.footer("");
  return fmt::format("{}\n\n{}\n", detail::trim(program.help()), footer);
}

void parse_and_run(CLI::App& program, int argc, char** argv) {
  if (argc > 1 && argv[1][0] != '-') {  // CLI11 would say only that a subcommand is required.
    std::vector<std::string> names;
    for (const CLI::App* command : program.get_subcommands({})) {
      names.push_back(command->get_name());
    }
    if (std::find(names.begin(), names.end(), argv[1]) == names.end()) {
      refuse("the command cannot be '{}'. Use {}.", argv[1], alternatives_text(names));
    }
  }
  try {
    program.parse(argc, argv);
  } catch (const CLI::CallForVersion&) {
    print(fmt::format("{} {}\n", program.get_name(), version()));
  } catch (const CLI::CallForHelp&) {
    print(help_text(program));
  } catch (const CLI::ParseError& error) {
    const auto chosen = program.get_subcommands();
    refuse("{}. See '{}{} --help'.", error.what(), program.get_name(),
           chosen.empty() ? "" : " " + chosen[0]->get_name());
  }
}

}  // namespace

CLI::Validator whole_number(Index least, Index most) {
  return number_between(least, most, fmt::format("a whole number from {} to {}", least, most));
}

CLI::Validator real_number() {
  return number_between(0.0, std::numeric_limits<double>::max(), "a number of 0 or more");
}

CLI::Validator signed_number() {
  return number_between(std::numeric_limits<double>::lowest(), std::numeric_limits<double>::max(), "a finite number");
}

CLI::Validator one_of(const std::vector<std::string>& words) {
  return needing(alternatives_text(words), [=](const std::string& text) {
    const std::optional<std::size_t> index = find_word(text, words);
    return index ? std::optional(words[*index]) : std::nullopt;
  });
}

CLI::Validator index_in(const std::vector<std::string>& words) {
  return needing(alternatives_text(words), [=](const std::string& text) {
    const std::optional<std::size_t> index = find_word(text, words);
    return index ? std::optional(std::to_string(*index)) : std::nullopt;
  });
}

CLI::Option* repeatable(CLI::Option* flag) { return flag->allow_extra_args(false)->take_all(); }

void add_spec_flags(CLI::App& command, TransformSpec& spec) {
  const auto read_dims = [&spec](const std::string& text) { spec.dims = parse_dims(text); };
  command.add_option_function<std::string>("--dims", read_dims, dims_help)->type_name("NXxNYxNZ")->required();
  add_kind_flag(command, spec.kind, spec.kind);
  add_precision_flag(command, spec.precision, spec.precision);
}

void add_spec_flags(CLI::App& command, SpecLists& lists) {
  repeatable(command.add_option("--dims", lists.dims, dims_help))->type_name("NXxNYxNZ")->required();
  repeatable(add_kind_flag(command, lists.kinds, lists.kinds.front()));
  repeatable(add_precision_flag(command, lists.precisions, lists.precisions.front()));
}

void add_device_flag(CLI::App& command, std::string& device) {
  command.add_option("--device", device, "Where to run; auto takes a GPU if there is one")
      ->type_name("auto|cpu|cuda")
      ->capture_default_str()
      ->transform(one_of({"cpu", "cuda", "auto"}));
}

void add_set_flag(CLI::App& command, std::vector<std::string>& settings) {
  repeatable(command.add_option("--set", settings, "A plan option, such as backend=p2p or batch=4"))
      ->type_name("KEY=VALUE");
}

void add_json_flag(CLI::App& command, bool& json) {
  command.add_flag("--json", json, "Print one JSON object instead of text");
}

int run_program(const std::string& name, const std::string& summary, void (*add_commands)(CLI::App&), int argc,
                char** argv) {
  return run_on_ranks(name, [&] {
    CLI::App program(summary, name);
    program.get_formatter()->column_width(help_column);
    program.set_version_flag("--version", std::string(version()), "Print the version and exit");
    program.footer("'" + name + " SUBCOMMAND --help' describes a subcommand.");
    program.require_subcommand(1);
    // A repeated flag passes CLI11, whose message for it is obscure, and is refused before the command runs.
    program.option_defaults()->take_last()->disable_flag_override();
    program.parse_complete_callback([&] { refuse_repeated_flags(*program.get_subcommands().front()); });
    add_commands(program);
    for (CLI::App* command : program.get_subcommands({})) {  // --help wins over a bad value beside it.
      command->get_help_ptr()->trigger_on_parse()->each([](const std::string&) { throw CLI::CallForHelp(); });
    }
    parse_and_run(program, argc, argv);
  });
}

}  // namespace dtfft::cli
