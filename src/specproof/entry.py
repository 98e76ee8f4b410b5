"""The `specproof` program. The hook and the MCP server have their own front ends, so that neither loads the CLI."""

import sys


def main() -> int:
    if sys.argv[1:2] == ["hook"]:
        from specproof.hook import main as hook

        return hook.main(sys.argv[2:])
    if sys.argv[1:] == ["mcp"]:
        from specproof.mcp import server

        server.create().run()
        return 0
    from specproof.cli import main as cli

    return cli.main()
