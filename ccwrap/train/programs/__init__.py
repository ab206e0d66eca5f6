"""Labels that are taken in place: from the hot functions of whole programs, as their workloads run."""
