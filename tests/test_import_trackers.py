"""Reading Task Master, beads and Backlog.md."""

import json
from pathlib import Path

import pytest

from specproof.importers import backlog, beads, document, task_master
from specproof.model.imported import Line
from specproof.model.problems import Refusal

TASKS = [
    {"id": 1, "title": "Store notes", "status": "done", "testStrategy": "Save one, read it.", "owner": {"team": "Ink"}},
    {
        "id": "2",
        "title": "Search\nnotes",
        "description": 'A brace } and a cut emoji \ud83d in "text"',
        "status": "pending",
        "dependencies": [1, "1", 99],
        "subtasks": [
            {"id": 1, "title": "Index", "status": "Completed", "parentId": "undefined"},
            {"id": 2, "title": "Rank", "dependencies": [1, "3.1"]},
        ],
    },
    {
        "id": 3,
        "title": "Sync",
        "status": "cancelled",
        "subtasks": [{"id": "3.1", "title": "Push", "dependencies": [2]}],
    },
]


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def shape(source):
    return [(entry.key, entry.parent, list(entry.deps), entry.state) for entry in source.entries]


def test_task_master_keeps_links_states_and_text_however_it_is_named(tmp_path):
    text = json.dumps({"master": {"tasks": TASKS}, "next": {"tasks": TASKS[:1]}, "note": "hello"}, indent=2)
    file = write(tmp_path / "app/.taskmaster/tasks/tasks.json", text)
    write(tmp_path / "app/tasks/tasks.json", json.dumps({"tasks": TASKS[:1]}))
    master, later = task_master.read(tmp_path / "app")
    assert (master.key, later.key) == ("master", "next")
    assert shape(master) == [
        ("1", "", [], "ticked"),
        ("2", "", ["1"], "open"),
        ("2.1", "2", [], "ticked"),
        ("2.2", "2", ["2.1", "3.1"], "open"),
        ("3", "", [], "dropped"),
        ("3.1", "3", ["2"], "dropped"),
    ]
    store, search, index, rank, *_ = master.entries
    assert store.body == "### Test strategy\n\nSave one, read it.\n\n- status: done\n- owner:\n  - team: Ink"
    assert (search.title, search.criteria) == ("Search notes", ())
    assert "a cut emoji \ufffd" in search.body and "undefined" not in index.body
    assert '"Rank"' in text.split("\n")[int(rank.place.rpartition(":")[2]) + 1]
    assert ["99" in master.unplaced[0].why, master.unplaced[1].text] == [True, "hello"]

    copy = write(tmp_path / "old list.txt", "\ufeff" + json.dumps({"tasks": TASKS}, indent=1).replace("\n", "\r\n"))
    for path in (file, file.parent, file.parent.parent, copy):
        source = task_master.read(path)[0]
        assert (source.key, shape(source)) == ("master", shape(master))


def test_task_master_reads_on_past_a_bad_task_and_refuses_broken_json(tmp_path):
    twin = {"id": 1, "title": "Twin", "subtasks": [{"id": 1, "title": "Its own"}]}
    [source] = task_master.read(write(tmp_path / "a.json", json.dumps({"tasks": [TASKS[0], None, twin]})))
    first, second, child = source.entries
    assert (first.key, second.id, child.id, child.parent) == ("1", "1", "1.1", second.key) and second.key != "1"
    assert len(source.unplaced) == 2 and not source.is_whole
    write(tmp_path / ".taskmaster/tasks/tasks.json", '{"master":\n{"tasks": [\n<<<<<<< HEAD')
    with pytest.raises(Refusal, match=r"tasks\.json:3: this is not valid JSON"):
        task_master.read(tmp_path)


def issue(id, *links, **fields):
    dependencies = [{"issue_id": id, "depends_on_id": target, "type": kind} for kind, target in links]
    return json.dumps({"id": id, "title": f"About {id}", "status": "open", "dependencies": dependencies} | fields)


def test_beads_tells_order_from_hierarchy_and_reports_bad_lines(tmp_path):
    lines = [
        "<<<<<<< HEAD",
        issue("Ink-a.1", ("parent-child", "Ink-a"), ("blocks", "Ink-b"), ("related", "Ink-c"), ("waits-for", "gone-1")),
        issue("Ink-a", acceptance_criteria="- fast\n- right", comments=[{"author": "Ada", "text": "One\nTwo"}]),
        issue("Ink-b", status="closed", issue_type="bug", updated_at="2025-02-01"),
        issue("Ink-b", updated_at="2025-01-01"),
        issue("Ink-c", ("parent-child", "Ink-d"), status="tombstone"),
        issue("Ink-d", ("parent-child", "Ink-c")),
        '{"_type": "memory", "value": "Use tabs"}',
    ]
    write(tmp_path / "app/.beads/issues.jsonl", "\n".join(lines))
    [source] = beads.read(tmp_path / "app")
    assert shape(source) == [
        ("Ink-a", "", [], "open"),
        ("Ink-a.1", "Ink-a", ["Ink-b"], "open"),
        ("Ink-b", "", [], "ticked"),
        ("Ink-d", "", [], "open"),
        ("Ink-c", "Ink-d", [], "dropped"),
    ]
    epic, child, bug, *_ = source.entries
    assert (epic.type, child.type, bug.type) == ("feature", "chore", "issue")
    assert epic.criteria == [Line("acceptance", "- fast\n- right")]
    assert "- author: Ada" in epic.body and "Two" in epic.body and "related: Ink-c" in child.body
    assert sorted(each.place[-1] for each in source.unplaced) == ["1", "2", "5", "7", "8"]
    assert not source.is_whole
    [copy] = beads.read(write(tmp_path / "export.json", "\ufeff" + "\r\n".join(lines)))
    assert (source.key, copy.key, shape(copy)) == ("Ink", "Ink", shape(source))


def test_beads_says_what_to_do_about_a_database_or_utf_16(tmp_path):
    database = write(tmp_path / ".beads/beads.db", "SQLite format 3\0")
    for path in (tmp_path, database.parent, database):
        with pytest.raises(Refusal) as refusal:
            beads.read(path)
        assert "bd export" in refusal.value.problems[0].next
    (tmp_path / "out.jsonl").write_text(issue("a-1"), encoding="utf-16")
    with pytest.raises(Refusal, match="save it as UTF-8"):
        beads.read(tmp_path / "out.jsonl")


EXPORT = """---
id: INK-1.1
title: Export: as PDF
status: Live
reporter: @ada
dependencies:
  - task-002
parent_task_id: ink-1
---
## Description
<!-- SECTION:DESCRIPTION:BEGIN -->
One page a note.
```
- [ ] not a criterion
```
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [x] #1 Fonts are
  embedded
- [ ] #2 Links work
<!-- AC:END -->

## Definition of Done
- [ ] #1 Reviewed
"""


def test_backlog_reads_every_folder_with_its_own_statuses(tmp_path):
    home = tmp_path / "work"
    write(
        tmp_path / "backlog.config.yml",
        'backlog_directory: work\nproject_name: "Ink"\nstatuses: [Idea, Live, "Won\'t do"]',
    )
    file = write(home / "tasks/ink-1.1 - Export.md", "\ufeff" + EXPORT.replace("\n", "\r\n"))
    write(
        home / "tasks/ink-1 - Sharing.md", "---\nid: INK-1\nstatus: Idea\n---\n## Acceptance Criteria\n- [ ] Shared\n"
    )
    write(
        home / "tasks/ink-3 - No.md",
        "---\nid: INK-3\ntitle: 'It''s off'\nstatus: Won't do\ndependencies: [INK-1, INK-2]\n---",
    )
    write(home / "tasks/notes.md", "No task.")
    write(home / "completed/ink-2 - Typed-by-hand.md", "No front matter.")
    write(home / "archive/tasks/ink-4 - Old.md", "---\nid: INK-4\nstatus: Idea\n---\n")
    [source] = backlog.read(tmp_path)
    assert source.key == "Ink"
    assert shape(source) == [
        ("ink-1", "", [], "open"),
        ("ink-1.1", "ink-1", ["ink-2"], "ticked"),
        ("ink-3", "", ["ink-1", "ink-2"], "dropped"),
        ("ink-2", "", [], "ticked"),
        ("ink-4", "", [], "dropped"),
    ]
    sharing, export, off, by_hand, _ = source.entries
    assert (export.id, export.title, off.title, by_hand.title) == (
        "INK-1.1",
        "Export: as PDF",
        "It's off",
        "Typed by hand",
    )
    assert export.criteria == [Line("#1", "Fonts are embedded"), Line("#2", "Links work")]
    assert [line.text for line in sharing.criteria] == ["Shared"]
    assert all(kept in export.body for kept in ("One page a note.", "not a criterion", "#1 Reviewed", "reporter: @ada"))
    assert "Links work" not in export.body and "<!--" not in export.body
    assert [Path(each.place).name for each in source.unplaced] == ["notes.md:1"]
    [alone] = backlog.read(file)
    assert (alone.key, alone.is_whole, alone.entries[0].state) == ("Ink", False, "ticked")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tasks.json", b'{"version": "2.0.0", "tasks": [{"label": "build", "command": "make"}]}'),
        ("log.jsonl", b'{"id": 1, "message": "hello"}\n'),
        ("ticket.md", b"---\nid: t-1\ntitle: A post\n---\nHello.\n"),
        ("picture.txt", b"\x89PNG\r\n\x1a\n\0\0\xff"),
        ("requirements.txt", b"# Requirements\nflask>=3\n# Tests\npytest\n"),
        ("main.py", b"# Tasks\n# - one\nprint(1)\n"),
        ("notes.txt", b"Buy milk.\n\nCall the bank.\n"),
        ("empty.md", b""),
    ],
)
def test_other_files_are_left_alone(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    for reader in (task_master, beads, backlog, document):
        assert reader.read(tmp_path / name) == reader.read(tmp_path) == []


def test_an_archived_subtask_stays_with_its_parent_when_the_id_is_used_again(tmp_path):
    write(tmp_path / "backlog/tasks/task-4 - New.md", "---\nid: task-4\nstatus: To Do\n---\n")
    write(tmp_path / "backlog/archive/tasks/task-4 - Old.md", "---\nid: task-4\nstatus: To Do\n---\n")
    write(tmp_path / "backlog/archive/tasks/task-4.1 - Part.md", "---\nid: task-4.1\nparent_task_id: task-4\n---\n")
    [source] = backlog.read(tmp_path)
    new, old, part = source.entries
    assert (new.key, old.title, part.parent) == ("task-4", "Old", old.key)
    assert len(source.unplaced) == 1
