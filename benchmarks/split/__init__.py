"""Split four networks between a slowed device and servers, over throttled links."""
