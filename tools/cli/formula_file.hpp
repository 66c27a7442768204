#pragma once

#include <functional>
#include <string>

namespace dtfft::cli {

/// The text that --formula names.
class FormulaFile {
 public:
  /// Only the root rank reads it. Collective, if MPI has started.
  explicit FormulaFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Calls `use(text)`. An error that has a place in the text gets the file's name.
  void use_text(const std::function<void(const std::string& text)>& use) const;

 private:
  std::string path_;
  std::string text_;
};

}  // namespace dtfft::cli
