"""Where things stand, in the few lines that an agent needs to pick the work up."""

from contextlib import suppress

from specproof.engine import mapping, overview
from specproof.engine.project import Project
from specproof.hosts.installation import Installation
from specproof.model.problems import Refusal
from specproof.store.personal import Personal

_ROWS = 3


def view(project: Project, *, with_advice: bool = False) -> str:
    outcome = overview.status(project)
    data = outcome.data
    counts = ", ".join(f"{number} {status}" for status, number in data["counts"].items() if number)
    lines = [f"specproof: {counts or 'no tickets yet'}. {_git(project)}"]
    for key, heading in (("waiting", "Waits for the user"), ("active", "Under way"), ("ready", "Ready")):
        for row in data[key][:_ROWS]:
            how = row.get("next") or f"{row['status']}; specproof guide {row['guide']} {row['id']}"
            lines.append(f"{heading}: {row['id']} {row['title'][:70]!r} ({how})")
    lines += [f"Problem: {problem.message[:200]}" for problem in outcome.warnings[:_ROWS]]
    if with_advice:
        with suppress(Refusal):
            for installation, option in ((Installation(project.layout.root), ""), (Installation(None), " --global")):
                if installation.refresh.steps:
                    lines.append(f"The installed agent files are out of date: specproof install{option}")
        if mapping.drift_file(project).exists():
            from specproof.engine import map_queries

            for drift in map_queries.drifted(project).data["drift"][:_ROWS]:
                label = "Note" if drift["kind"] == "growth" else "Warning"
                lines.append(f"{label}: since `specproof map index`, {drift['message']}")
        lines.append(f"Next: {outcome.next}" if data["total"] else "Before you edit code: specproof guide start")
    return "\n".join(lines)


def _git(project: Project) -> str:
    if not project.layout.top:
        return "There is no git repository."
    personal = Personal(project.layout)
    if minutes := round(personal.seconds_unlocked() / 60):
        return f"Git writes are unlocked for {minutes} more minutes."
    return "Git writes are allowed." if personal.agent_git() == "allow" else "Git writes are locked."
