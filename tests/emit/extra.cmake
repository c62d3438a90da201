# The kernels that are assembled here are the ones that every device runs.
target_link_libraries(device_conformance PRIVATE emit_helpers)
