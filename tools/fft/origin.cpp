#include "fft/origin.hpp"

#include <array>
#include <sstream>

namespace dtfft::cli {
namespace {

/// The options that change what a spectrum means. A file can set no others, such as the path `tuning_file`.
constexpr std::array defining_keys{"normalize", "transforms", "modes", "nyquist"};

constexpr const char* version_attribute = "dtfft_format_version";

/// That of a spectrum which release 1 cannot undo: one of an unusual kind, or with normalize=forward.
constexpr Index later_version = 2;

Kind usual_kind(const FftJob& job) { return job.real_field ? Kind::r2c : Kind::c2c; }

std::size_t word_in(const hdf5::Reader& reader, const std::string& path, const std::string& attribute,
                    const std::vector<std::string>& words) {
  const auto text = reader.attribute<std::string>(attribute, path);
  const std::optional<std::size_t> word = find_word(text, words);
  if (!word) {
    refuse("{} cannot be '{}'. Use {}.", attribute, text, alternatives_text(words));
  }
  return *word;
}

Options recorded_options(const std::string& settings) {
  Options all;
  std::istringstream lines(settings);
  for (std::string line; std::getline(lines, line);) {
    apply_setting(all, line);
  }
  Options defining;
  for (const char* key : defining_keys) {
    if (const std::string value = all.get(key); !value.empty()) {
      defining.set(key, value);
    }
  }
  return defining;
}

/// So that a default compares equal to the same thing spelled out.
Options with_default_transforms(Options options, const FftJob& job) {
  if (options.transforms.empty()) {
    options.transforms.assign(job.field_axes(), job.kind == Kind::r2r ? Transform::dct2 : Transform::dft);
  }
  return options;
}

void refuse_contradictions(const FftJob& job, const FftFlags& flags) {
  const Options needed = with_default_transforms(job.options, job);
  const Options given = with_default_transforms(with_settings(job.options, flags.settings), job);
  for (const char* key : defining_keys) {
    if (given.get(key) != needed.get(key)) {
      refuse("--set {0}={1} contradicts the file, which says that {2} is undone with {0}={3}. Leave the flag out.", key,
             given.get(key), job.source.path, needed.get(key));
    }
  }
}

}  // namespace

void record_origin(hdf5::Writer& writer, const FftJob& job) {
  const std::string path = job.target();
  writer.set_attribute("original_shape", job.shape, path);
  writer.set_attribute("original_kind", job.real_field ? "real" : "complex", path);
  std::string settings;
  for (const char* key : defining_keys) {
    if (job.options.get(key) != Options{}.get(key)) {
      settings += fmt::format("{}={}\n", key, job.options.get(key));
    }
  }
  if (!settings.empty()) {
    writer.set_attribute("settings", settings, path);
  }
  if (job.kind != usual_kind(job)) {
    writer.set_attribute("kind", name_of(job.kind), path);
  }
  if (job.kind != usual_kind(job) || job.options.normalize == Normalize::forward) {
    writer.set_attribute(version_attribute, later_version, path);
    writer.set_attribute(version_attribute, later_version);
  }
}

void recall_origin(const hdf5::Reader& reader, const FftFlags& flags, FftJob& job) {
  const std::string& path = job.source.path;
  const auto has = [&](const char* attribute) { return reader.find_attribute(attribute, path).has_value(); };
  if (!has("original_shape")) {
    refuse(
        "{} is not a spectrum from 'dtfft fft'. --inverse needs the attributes original_shape and original_kind (real "
        "or complex).",
        path);
  }
  job.shape = reader.attribute<hdf5::Shape>("original_shape", path);
  check_field_shape("the original of " + path, job.shape);
  job.real_field = word_in(reader, path, "original_kind", {"real", "complex"}) == 0;
  job.kind = has("kind") ? static_cast<Kind>(word_in(reader, path, "kind", kind_names())) : usual_kind(job);
  if (flags.kind.value_or(job.kind) != job.kind) {
    refuse("--kind {} contradicts the file, which says that {} is of the kind {}. Leave the flag out.",
           name_of(*flags.kind), path, name_of(job.kind));
  }
  if (job.source_is_complex() != (job.kind != Kind::r2r)) {
    refuse("{} has the type {}, but a spectrum of the kind {} needs {} values.", path, job.source.type,
           name_of(job.kind), job.kind == Kind::r2r ? "real" : "complex");
  }

  job.options = recorded_options(has("settings") ? reader.attribute<std::string>("settings", path) : "");
  if (job.options.normalize == Normalize::none) {
    job.options.normalize = Normalize::backward;
  }
  // Another program's spectrum may leave it to the flags to say how it was made.
  if (has(version_attribute) || has("settings")) {
    refuse_contradictions(job, flags);
  }
}

}  // namespace dtfft::cli
