"""A project at a glance: what its manifests declare, what its code offers, and how its components fit together."""
