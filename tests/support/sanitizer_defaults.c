// Linked into every program of the sanitizer build, so that leaks are reported and Open MPI's own are not.

const char* __asan_default_options(void) {
  // Short stacks for allocations and a small quarantine halve the time of tests that allocate much.
  // Where a library's thread-local block happens to start 16 bytes into a page, the hook in __tls_get_addr reads its
  // bounds from a header that today's glibc does not write, and the leak check crashes. Without the hook such blocks
  // still count as reachable, as all that the dynamic linker allocates does.
  return "allocator_may_return_null=1:malloc_context_size=8:quarantine_size_mb=32:intercept_tls_get_addr=0";
}
// HDF5 1.10.8 reads past its own arrays when it pairs selections that are not boxes.
const char* __asan_default_suppressions(void) { return "interceptor_via_fun:H5S__hyper_project_intersection\n"; }
const char* __ubsan_default_options(void) { return "print_stacktrace=1"; }
const char* __lsan_default_options(void) { return "print_suppressions=0"; }

// The stack of an allocation in MPI's libraries ends at its first frame, which is why libc's helpers are listed.
const char* __lsan_default_suppressions(void) {
  return "leak:/openmpi/\nleak:/pmix\nleak:libmpi\nleak:libopen-\nleak:libmca_\nleak:libpmix\nleak:libhwloc\n"
         "leak:libevent\nleak:/hwloc/\nleak:strdup\nleak:vasprintf\n";
}

// A leak from a plug-in that has been unloaded has no name by which to suppress it.
int dlclose(void* library) {
  (void)library;
  return 0;
}
