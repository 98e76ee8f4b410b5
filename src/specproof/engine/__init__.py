"""The use cases. Each returns an `Outcome` or raises a `Refusal`; none prints."""
