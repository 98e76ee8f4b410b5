"""What living inside Claude Code costs: CPU for each tool call, and context. Needs npm, for the tokenizer."""

import json
import re
import subprocess
import sys
from pathlib import Path

from measure import SPECPROOF, Scratch, report, scratch

HOOK_STARTS, ALWAYS_BYTES, ONE_PASS_TOKENS = 4, 2400, 8000
ONE_PASS = ("start", "spec", "plan", "build", "tests", "review", "ship")
COMMAND = "cd src && grep -rn 'def main' . | head -20; git status --short > /tmp/status.txt"
COUNT = """
const text = require("fs").readFileSync(0, "utf8");
console.log(require("js-tiktoken").getEncoding("o200k_base").encode(text).length);
"""


def tokens(text: str, folder: Path) -> int:
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, "js-tiktoken@1.0.21"], check=True)
    counter = ["node", "-e", COUNT]
    return int(subprocess.run(counter, cwd=folder, input=text, capture_output=True, text=True, check=True).stdout)


def output(project: Scratch, *argv: str) -> str:
    return subprocess.run(argv, cwd=project.root, env=project.env, capture_output=True, text=True, check=True).stdout


def main() -> bool:
    with scratch() as project:
        project.run("git", "init", "-q")
        project.run(SPECPROOF, "init", "--yes", "--host", "claude")
        project.run(SPECPROOF, "new", "Export orders", "--type", "feature", "--ac", "a comma is quoted")

        [entry] = json.loads((project.root / ".claude/settings.json").read_text())["hooks"]["PreToolUse"]
        payload = {"cwd": str(project.root), "tool_name": "Bash", "tool_input": {"command": COMMAND}}
        ratio, cost = project.against_python(
            "sh", "-c", entry["hooks"][0]["command"], stdin=json.dumps(payload).encode()
        )

        skills = {path.parent.name: path.read_text() for path in project.root.glob(".claude/skills/*/SKILL.md")}
        listed = "".join(
            line for text in skills.values() for line in re.findall(r"(?m)^(?:name|description): .*\n", text)
        )
        always = listed + (project.root / "AGENTS.md").read_text()
        read = [skills.get(f"specproof-{name}", "") + output(project, SPECPROOF, "guide", name) for name in ONE_PASS]
        return all(
            [
                report(f"pre-tool hook, CPU ({cost.cpu * 1000:.0f} ms)", ratio, HOOK_STARTS, "starts"),
                report("always loaded", len(always.encode()), ALWAYS_BYTES, "bytes"),
                report(
                    "one pass from spec to ship", tokens("".join(read), project.root.parent), ONE_PASS_TOKENS, "tokens"
                ),
            ]
        )


if __name__ == "__main__":
    sys.exit(not main())
