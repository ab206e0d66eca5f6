"""Generate programs, measure labels, train and export. The only importer of torch."""
