"""The two forms of a pack, ZIP and text: writing an export, and reading a reply that nobody has vouched for."""
