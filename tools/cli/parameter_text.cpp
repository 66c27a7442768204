#include "cli/parameter_text.hpp"

#include <array>
#include <nlohmann/json.hpp>

#include "support/names.hpp"

namespace dtfft::cli {
namespace {

using Role = FormulaParameter::Role;

const char* role_name(Role role) {
  constexpr std::array names{"field", "table", "number", "bins"};
  return names.at(static_cast<std::size_t>(role));
}

const char* type_name(ElementType type) {
  constexpr std::array names{"float32", "float64", "complex64", "complex128"};
  return names.at(static_cast<std::size_t>(type));
}

std::string space_name(const FormulaParameter& parameter) {
  return parameter.role == Role::field || parameter.role == Role::table ? detail::name_of(parameter.space) : "";
}

const char* use_name(const FormulaParameter& parameter) {
  if (parameter.is_written) {
    return parameter.is_read ? "updated" : "written";
  }
  return parameter.is_read ? "read" : "unused";
}

}  // namespace

Index argument_bytes(const FormulaParameter& parameter) {
  constexpr std::array<Index, 4> element_bytes{4, 8, 8, 16};
  const bool is_used = parameter.is_read || parameter.is_written;
  return is_used ? parameter.size * element_bytes.at(static_cast<std::size_t>(parameter.type)) : 0;
}

Index argument_bytes(const std::vector<FormulaParameter>& parameters) {
  Index bytes = 0;
  for (const FormulaParameter& parameter : parameters) {
    bytes += argument_bytes(parameter);
  }
  return bytes;
}

std::string parameters_text(const std::vector<FormulaParameter>& parameters) {
  constexpr std::size_t text_columns = 5;
  Table table{{"argument", "role", "space", "elements", "use", "memory"}};
  for (const FormulaParameter& parameter : parameters) {
    table.push_back({parameter.name, role_name(parameter.role), space_name(parameter), type_name(parameter.type),
                     use_name(parameter), bytes_text(argument_bytes(parameter))});
  }
  table.push_back({"total", "", "", "", "", bytes_text(argument_bytes(parameters))});
  return table_text(table, text_columns);
}

Json json_of(const std::vector<FormulaParameter>& parameters) {
  Json items = Json::array();
  for (const FormulaParameter& parameter : parameters) {
    items.push_back({{"name", parameter.name},
                     {"role", role_name(parameter.role)},
                     {"space", space_name(parameter)},
                     {"elements", type_name(parameter.type)},
                     {"use", use_name(parameter)},
                     {"bytes", argument_bytes(parameter)}});
  }
  return {{"argument_bytes", argument_bytes(parameters)}, {"arguments", items}};
}

}  // namespace dtfft::cli
