"""Scripted reviewers."""

from textwrap import dedent

BUG = "total = price - count"
FINDING = {"file": "shop.py", "line": 21, "quote": BUG, "severity": "serious", "title": "The total is a difference"}


def shop(line=None, last="end = 1"):
    """Line 21 is the one in question, far from both ends."""
    lines = [*(f"a{n} = {n}" for n in range(20)), *filter(None, [line]), *(f"b{n} = {n}" for n in range(20)), last]
    return {"shop.py": "\n".join(lines) + "\n"}


def reviewer(project, *findings, verdict="confirmed", recheck=None, first="", fix=""):
    """Gives the options that name it. `first` is Python that runs before it answers, and `fix` is its work."""
    script = f"""
TASK, FINDINGS = os.environ.get("SPECPROOF_TASK", ""), {list(findings)!r}
ids = range(1, PACKET.count("### Finding ") + 1)
{dedent(first)}
if TICKET:
    exec({dedent(fix)!r})
elif TASK == "review-verify":
    answer(verdicts=[{{"id": id, "verdict": {verdict!r}, "reason": "traced"}} for id in ids])
elif TASK == "review-recheck":
    answer(verdicts=[{{"id": id, **{recheck or {"verdict": "mended"}!r}}} for id in ids])
elif TASK == "review-summary":
    answer(summary="It adds many lines.")
else:
    print("Here is my review:\\n```json\\n" + json.dumps({{"findings": FINDINGS}}) + "\\n```\\nDone.")
"""
    return "--worker-cmd", project.worker(script)


def tasks(project, since=0):
    return sorted(call["env"].get("SPECPROOF_TASK", "work") for call in project.calls()[since:])
