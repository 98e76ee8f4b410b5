"""Parse, call, render. The only code that prints."""
