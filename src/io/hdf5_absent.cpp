// Stands in for the rest of this folder in a build without HDF5.
#include <dtfft/hdf5.hpp>

#include "support/fail.hpp"

namespace dtfft::hdf5 {
namespace {

[[noreturn]] void absent() {
  detail::fail(ErrorCode::unsupported, "this dtfft was built without HDF5. Install libhdf5-dev and build it again.");
}

}  // namespace

// NOLINTBEGIN(readability-convert-member-functions-to-static)
struct Reader::State {};
Reader::Reader(MPI_Comm, const std::string&) { absent(); }
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;
std::vector<Dataset> Reader::datasets() const { absent(); }
Dataset Reader::dataset(const std::string&) const { absent(); }
NonFinite Reader::read(const std::string&, const AnyPlan&, Space, FieldMemory<void>) const { absent(); }
Variable Reader::variable(const std::string&) const { absent(); }
Findings Reader::read_variable(const std::string&, const AnyPlan&, Space, FieldMemory<void>, double) const { absent(); }
std::vector<std::string> Reader::sources() const { absent(); }
std::optional<Attribute> Reader::find_attribute(const std::string&, const std::string&) const { absent(); }
std::optional<WideAttribute> Reader::find_wide_attribute(const std::string&, const std::string&) const { absent(); }
WideAttribute Reader::attribute_like(const WideAttribute&, const std::string&, const std::string&) const { absent(); }
void Reader::agree(const std::optional<Error>&) const { absent(); }
void Reader::abandon(const Error&) noexcept {}

struct Writer::State {};
Writer::Writer(MPI_Comm, const std::string&, Existing) { absent(); }
Writer::Writer(Writer&&) noexcept = default;
Writer& Writer::operator=(Writer&&) noexcept = default;
Writer::~Writer() = default;
void Writer::write(const std::string&, const AnyPlan&, Space, FieldMemory<const void>, const Shape&) { absent(); }
void Writer::set_attribute(const std::string&, const Attribute&, const std::string&) { absent(); }
void Writer::set_wide_attribute(const std::string&, const WideAttribute&, const std::string&) { absent(); }
NonFinite Writer::non_finite() const { absent(); }
void Writer::commit() { absent(); }
void Writer::agree(const std::optional<Error>&) { absent(); }
void Writer::abandon(const Error&) noexcept {}
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace dtfft::hdf5
