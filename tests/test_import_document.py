"""Reading a free-form requirements document."""

import pytest

from specproof.importers import document

NOTES = """Here is the document that you asked for:

# Notes v1.0: requirements

## Functional requirements

### Editing
- Notes are saved as you type
  - also offline
- Notes have tags

### Sharing
A note has a link.

**Acceptance criteria:**
- Given a note
- When it is shared
- Then its link opens it

## Technical requirements
- Python

```sh
# Acceptance criteria
- not one
```

## Roadmap

### Phase 1: Basics
- **Goal**: something to show
- [x] Build the editor
  - with undo
  - [ ] Add shortcuts
- ~~Add themes~~

### Task 2: Go live
- Buy a domain

### Future
- Voice notes

## Success metrics
| Id | Target |
|---|---|
| SC-1 | Opens in a second |

## Review
- [ ] Read by legal
"""


def read(tmp_path, text, name="prd.md"):
    (tmp_path / name).write_bytes(text.encode())
    [source] = document.read(tmp_path / name)
    return source


def test_a_document_is_one_feature_with_its_criteria_and_tasks(tmp_path):
    source = read(tmp_path, NOTES)
    feature, editor, shortcuts, themes, live = source.entries
    assert (feature.title, feature.is_task, feature.requirements) == ("Notes v1.0: requirements", False, 3)
    assert feature.body == NOTES.strip()
    assert [line.text for line in feature.criteria] == [
        "Given a note When it is shared Then its link opens it",
        "Opens in a second",
    ]
    assert feature.criteria[1].key == "SC-1"
    assert [(task.title, task.state, task.parent) for task in (editor, shortcuts, themes, live)] == [
        ("Build the editor", "ticked", feature.key),
        ("Add shortcuts", "open", editor.key),
        ("~~Add themes~~", "dropped", feature.key),
        ("Task 2: Go live", "open", feature.key),
    ]
    assert editor.body == "- with undo\n\nListed under: Phase 1: Basics" and "Buy a domain" in live.body
    assert not any(entry.deps for entry in source.entries)
    read_from, kept = (each.why for each in source.unplaced)
    assert 'tasks were read from "Roadmap"' in read_from and '"Review"' in kept


def test_keys_outlast_edits_and_moves(tmp_path):
    before = read(tmp_path, NOTES)
    edited = (
        NOTES.replace("v1.0", "v1.1")
        .replace("- [x] Build", "- Plan\n- [ ] Build")
        .replace("- Given", "- Fast\n- Given")
    )
    after = read(tmp_path, "\ufeff\n" + edited.replace("\n", "\r\n"), "copy.TXT")
    assert after.key == before.key != read(tmp_path, NOTES.replace("# Notes", "# Calendar")).key
    assert [entry.key for entry in after.entries if entry.title != "Plan"] == [entry.key for entry in before.entries]
    assert after.entries[0].criteria[1:] == before.entries[0].criteria


@pytest.mark.parametrize(
    "text",
    [
        "Notes\n\n1. Requirements\nFR1: Save\nFR2: Find\n\n2. Milestones\n1. Build\n\n3. Acceptance Criteria\n  • Fast\n  • Safe\n",
        "NOTES\n\nREQUIREMENTS\n- Save\n- Find\n\nTASKS\n- Build\n\nSUCCESS CRITERIA\n1. Fast\n2. Safe\n",
        "**Anforderungen**\n* Save\n* Find\n\n**Aufgaben**\n* Build\n\n**Abnahmekriterien:**\n1.1: Fast\n1.2: Safe\n",
        "## Exigences\n- Save\n- Find\n## Tâches\n- Build\n## Critères d'acceptation\n\u2014 Fast\n\u2014 Safe\n",
        "## 一、功能需求\n- Save\n- Find\n## 第一阶段\n- Build\n## 验收标准\n- [ ] Fast\n- [ ] Safe\n",
        "## Kravlista\n- REQ-1 Save\n- REQ-2 Find\n## Att göra\n- [ ] Build\n## Godkänt\n- AC-1: Fast\n- AC-2: Safe\n",
        "# Features\n- Save\n  - Acceptance criteria: Fast\n- Find\n  - Acceptance criteria:\n    - Safe\n# Tasks\n- Build\n",
    ],
)
def test_sections_are_found_however_they_are_marked(tmp_path, text):
    feature, *tasks = read(tmp_path, text, "prd.txt").entries
    assert feature.requirements == 2
    assert [line.text.split()[-1] for line in feature.criteria] == ["Fast", "Safe"]
    assert [task.title for task in tasks] == ["Build"]
