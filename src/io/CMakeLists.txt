if(NOT DTFFT_HAS_HDF5)
  target_sources(dtfft_objects PRIVATE hdf5_absent.cpp)
  return()
endif()

# Each room includes only from those before it: hdf5, storage, netcdf, ranks, transfer.
target_sources(
  dtfft_objects
  PRIVATE reader.cpp writer.cpp
          hdf5/attributes.cpp hdf5/catalog.cpp hdf5/disk_space.cpp hdf5/draft.cpp hdf5/files.cpp hdf5/hyperslabs.cpp
          hdf5/library.cpp hdf5/number_types.cpp hdf5/selection_runs.cpp hdf5/selections.cpp
          storage/block_reader.cpp storage/box_mappings.cpp storage/datasets.cpp storage/raw_files.cpp
          storage/source_files.cpp storage/storage.cpp storage/virtual_dataset.cpp
          netcdf/conventions.cpp netcdf/dimensions.cpp netcdf/unpacking.cpp
          ranks/file_calls.cpp ranks/shared_file.cpp ranks/steps.cpp
          transfer/block_exchange.cpp transfer/field_reading.cpp transfer/field_window.cpp transfer/local_field.cpp
          transfer/patch.cpp transfer/cell_count.cpp transfer/transfer.cpp)
target_link_libraries(dtfft_objects PUBLIC HDF5::HDF5)
if(HDF5_IS_PARALLEL)
  target_sources(dtfft_objects PRIVATE hdf5/collective.cpp)
else()
  target_sources(dtfft_objects PRIVATE hdf5/collective_absent.cpp)
endif()
