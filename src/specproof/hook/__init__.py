"""`specproof hook HOST EVENT`: what an agent host calls around its own events."""
