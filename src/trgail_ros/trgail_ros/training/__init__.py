"""A run of TRGAIL or of cloning: from its options to its folder, its result and its report."""
