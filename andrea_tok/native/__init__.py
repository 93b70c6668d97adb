"""What kernels stand on: compiling and caching, intrinsics, threads, and strings as arrays."""
