"""`specproof mcp`: the engine as MCP tools, for hosts or people that prefer them to a shell."""
