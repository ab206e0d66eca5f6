"""What ccwrap shows of its work: explanations, the report's page, plots, and the search for a suspect plan."""
