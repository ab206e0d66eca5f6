"""The library benchmark: eight of Debian's libraries, each under a workload that follows its ordinary use."""
