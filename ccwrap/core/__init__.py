"""Plans, the lock file, settings, the toolchain, processes and errors. It imports nothing above itself."""
