"""The harness itself: each real CLI carries out the scripted steps, and loads what a user has set up."""

import json

import pytest
from agent_clis import HOSTS, converse, shell, skill, subagent, write

pytestmark = pytest.mark.outside

SKILL = "---\nname: count-herons\ndescription: Use when herons need counting.\n---\nStart at the weir.\n"
HOOK = "printenv PATH > hooked.txt"
PLUGIN = f"""import {{ execSync }} from "node:child_process"
export const Mark = async ({{ directory }}) => ({{ "chat.message": async () => {{ execSync("{HOOK}", {{ cwd: directory }}) }} }})
"""
SESSION_START = json.dumps({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": HOOK}]}]}}, indent=2)
USER_HOOKS = {
    "claude": (".claude/settings.json", SESSION_START),
    "codex": (".codex/hooks.json", SESSION_START),
    "gemini": (".gemini/settings.json", SESSION_START),
    "opencode": (".config/opencode/plugins/mark.js", PLUGIN),
}


@pytest.mark.parametrize("host", HOSTS)
def test_the_steps_really_act(folder, host):
    folder.write({"old.txt": "before\n"})
    steps = [
        shell("echo answer-$((6 * 7))"),
        lambda outputs: write("deep/new.txt", f"{'answer-42' in outputs[0]}\n"),
        write("old.txt", "after\n"),
        subagent([shell("sleep 1; cat deep/new.txt old.txt > both.txt")]),
        subagent([write("second.txt", "second\n")]),
        shell("cat both.txt second.txt"),
    ]
    talk = converse(host, folder, "Follow the script", steps)
    assert (talk.exit, len(talk.outputs)) == (0, len(steps)), talk.output
    assert "True\nafter\nsecond" in talk.outputs[-1], talk.outputs


@pytest.mark.parametrize("host", HOSTS)
def test_instructions_skills_and_hooks_are_loaded(folder, host):
    folder.write(dict.fromkeys(["AGENTS.md", "CLAUDE.md", "GEMINI.md"], "Mind the “otters”.\n"))
    folder.write({f"{place}/skills/count-herons/SKILL.md": SKILL for place in (".agents", ".claude")})
    folder.git("init", "-q")
    folder.commit_all()
    home, (name, hooks) = folder.at(folder.outside), USER_HOOKS[host]
    home.write({name: hooks})

    talk = converse(host, folder, "Look around", [shell("printenv PATH")])
    assert talk.exit == 0, talk.output
    assert all(text in talk.heard for text in ("Look around", "Mind the “otters”.", "count-herons"))
    assert folder.env["PATH"] in talk.outputs[0] and folder.env["PATH"] in folder.read("hooked.txt")
    assert (home.read(name), folder.git("status", "--short")) == (hooks, "?? hooked.txt")


def test_claude_loads_a_skill(folder):
    folder.write({".claude/skills/count-herons/SKILL.md": SKILL})
    assert "Start at the weir." in converse("claude", folder, "Count them", [skill("count-herons")]).heard


def test_a_mistake_in_a_step_is_raised_in_the_test(folder):
    with pytest.raises(IndexError):
        converse("claude", folder, "Go", [lambda outputs: shell(outputs[0])])
