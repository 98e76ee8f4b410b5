"""Everything that specproof keeps on disk."""
