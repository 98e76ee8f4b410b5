"""What specproof knows about the agent hosts that it may be called from."""
