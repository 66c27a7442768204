#pragma once

#include <string>

#include "io/hdf5/library.hpp"

// HDF5's types for real and complex numbers.
namespace dtfft::detail {

/// The type of one real number in a plan's memory.
hid_t real_type(Precision precision);

/// A compound of two `part`s, laid out as std::complex.
Handle complex_type(hid_t part, const std::string& real_name, const std::string& imaginary_name);

/// The integer type of an enumeration, such as h5py's bool. Any other type stays as it is.
Handle without_labels(hid_t type);

/// Whether a type is HDF5's own complex one, or a compound that stands for complex numbers.
bool is_complex_type(hid_t type);

/// The type as which HDF5 reads a `stored` number into one `real`, or a complex one into two.
Handle memory_type(hid_t stored, hid_t real);

/// Sets the element, the bits and the type of a dataset's description.
void describe_type(hid_t type, hdf5::Dataset& dataset);

}  // namespace dtfft::detail
