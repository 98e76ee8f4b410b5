"""Reading Spec Kit, OpenSpec and Kiro."""

import shutil
from pathlib import Path

import pytest

from specproof import importers
from specproof.importers import kiro, openspec, spec_kit
from specproof.importers.markdown import Document
from specproof.model.imported import Entry, Line, Source
from specproof.model.problems import Refusal

SPEC_KIT = {
    "spec.md": """# Feature Specification: Lend books

<!--
1. **Given** a comment, **When** it is read, **Then** it is no scenario
-->
### User Story 1 - Borrow (Priority: P1)

**Acceptance Scenarios**:

1. **Given** a free book, **When** I borrow it,
   **Then**:
   - it is mine
2. A lent book is refused.

### História 2 - Devolver (Prioridade: P2)

**Cenários**:
1. **Dado** um livro, **Quando** o devolvo, **Então** fica livre

## Requirements

- **FR-001**: Loans last
  two weeks.
- **FR-001a**: See FR-001.
- **SC-001**: Nobody queues.

| BR-001 | No fines |

```
- **FR-009**: only an example
```
""",
    "plan.md": "# Plan\n\nUse SQLite.\n",
    "research.md": "# Research\n",
    "checklists/requirements.md": "# Checklist\n\n- [x] CHK001 It is clear\n",
    "tasks.md": """# Tasks

## Phase 1: Setup

- [X] T001 [P] Make the table
- [ ] **T002** [US1] Lend (depends on T001)
  - [ ] with a lock
  - [ ] T002a Log it, after 3 tries
**Checkpoint**: it lends
- [ ] T003 [P] [US2] Return; does not depend on T002
- [ ] ~~T004 Fine people~~
- [ ] T005 Announce

## Dependencies

- T005 depends on T001-T002, T099
- T003 blocks T004
- [ ] All of it was reviewed
""",
}
KIRO = {
    "requirements.md": """# 需求文档

## 需求

### 需求 1

**用户故事：** 借书

#### 验收标准

1. WHEN 借书 THEN 系统 SHALL
   记录
2. 系统 SHALL 提醒

### 需求 2: 还书

**Objective:** 还书

#### 验收标准
1. 系统 SHALL 释放
""",  # noqa: RUF001
    "design.md": "# Design\n\nOne table.\n",
    "tasks.md": """# Plan

- [-] 1. Loans
- [x] 1.1 Record
  - In one transaction
  - _需求: 1.1-1.2_
- [ ]* 1.2 Test
  - _Requirements: 2, 7.1_
- [ ] 2. Release
  - _Depends: 1.1_
  - _Requirements: all of them_

```json
{"waves": [{"id": 0, "tasks": ["1.1"]}, {"wave": 1, "tasks": ["1.2", 2]}]}
```
""",
}
OPENSPEC = {
    "proposal.md": "# Change: Add loans\n\n## Why\n\nBooks vanish.\n\n## Acceptance\n\n- [ ] It is quick\n",
    "specs/library/loans/spec.md": """## ADDED Requirements

### Requirement: Lending
The system SHALL lend.

#### Scenario: Free book
- **WHEN** it is free
- **THEN** it is lent

#### 场景: 已借出
- **当** 已借出

## REMOVED Requirements

### Requirement: Fines
**Reason**: Unkind.

#### Scenario: Late
- **THEN** a fine is due
""",
    "tasks.md": "## 1. Build\n\n- [x] 1.1 Table\n    * [ ] Index\n- [ ] Run tests\n\n## 2. Ship\n\n- [ ] Run tests\n",
}
FORMATS = [
    (spec_kit, "specs/001-loans", SPEC_KIT),
    (kiro, ".kiro/specs/loans", KIRO),
    (openspec, "openspec/changes/add-loans", OPENSPEC),
]


def write(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def by_key(source: Source) -> dict[str, Entry]:
    return {entry.key: entry for entry in source.entries}


def unplaced(source: Source) -> list[tuple[str, str]]:
    return [(Path(one.place).name, one.text) for one in source.unplaced]


def content(source: Source) -> object:
    return source.key, [entry._replace(place="") for entry in source.entries]


def test_markdown_nests_as_its_author_means():
    text = "---\nid: 1\n---\nTitle\n===\n1. a\n  - [X] b\nc\n\n        - d\n   ```\n   # code\n- [ ] e\n- [f](link)\n\n2.1 g\n"
    found = [(b.kind, b.text, b.box, len(list(b.above()))) for b in Document(Path("a.md"), text).blocks]
    assert found == [
        ("heading", "Title", None, 0),
        ("item", "a", None, 1),
        ("item", "b\nc", "X", 2),
        ("item", "d", None, 3),
        ("fence", "# code", None, 3),
        ("item", "e", "", 1),
        ("item", "[f](link)", None, 1),
        ("item", "g", None, 1),
    ]


def test_spec_kit_gives_scenarios_tasks_and_only_the_links_that_it_states(tmp_path):
    [source] = spec_kit.read(write(tmp_path / "001-loans", SPEC_KIT))
    feature, *tasks = source.entries
    assert (feature.title, feature.is_task, feature.requirements) == ("Lend books", False, 2)
    assert list(feature.criteria) == [
        Line("US1.1", "Given a free book, When I borrow it, Then: it is mine"),
        Line("US1.2", "A lent book is refused."),
        Line("US2.1", "Dado um livro, Quando o devolvo, Então fica livre"),
    ]
    for kept in ("two weeks", "BR-001", "SC-001", "Use SQLite", "`research.md`", "it lends", "was reviewed"):
        assert kept in feature.body
    assert "free book" not in feature.body and "Make the table" not in feature.body
    assert [(task.id, task.parent, task.state, task.deps, task.covers) for task in tasks] == [
        ("T001", "feature", "ticked", (), ()),
        ("T002", "feature", "open", ("T001",), ("US1.1", "US1.2")),
        ("T002a", "T002", "open", (), ()),
        ("T003", "feature", "open", (), ("US2.1",)),
        ("T004", "feature", "dropped", ("T003",), ()),
        ("T005", "feature", "open", ("T001", "T002"), ()),
    ]
    assert tasks[0].title == "Make the table" and "[P]" in tasks[0].body and "- [ ] with a lock" in tasks[1].body
    assert unplaced(source) == [("tasks.md:18", "All of it was reviewed"), ("tasks.md:16", "T001-T002, T099")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("### Acceptance Scenarios\n1. Given a, when b, then c\n\n## Flow\n1. Parse it\n", ["Given a, when b, then c"]),
        ("### 故事 1 (P1)\n**场景**:\n1. 借书后，书归我\n", ["借书后，书归我"]),  # noqa: RUF001
        ("### Scenario 1\n- **Given** a\n- **When** b\n- **Then** c\n", ["Given a When b Then c"]),
        ("## Acceptance criteria\n- [ ] It lends\n## Review & Acceptance Checklist\n- [ ] Clear\n", ["It lends"]),
        ("## Done\n| AC-1 | It lends |\n\n- **Book**: has a **title** and an **author**\n", ["It lends"]),
    ],
)
def test_criteria_are_found_outside_the_template(tmp_path, text, expected):
    [source] = spec_kit.read(write(tmp_path / "001-loans", {"spec.md": text}))
    assert [line.text for line in source.entries[0].criteria] == expected


def test_kiro_is_read_in_any_language_with_its_citations_and_graph(tmp_path):
    [source] = kiro.read(write(tmp_path / "loans", KIRO))
    feature, *tasks = source.entries
    assert feature.requirements == 2 and "One table." in feature.body
    assert [line.key for line in feature.criteria] == ["1.1", "1.2", "2.1"]
    assert feature.criteria[0].text == "WHEN 借书 THEN 系统 SHALL 记录"
    assert [(task.id, task.parent, task.state, task.deps, task.covers) for task in tasks] == [
        ("1", "feature", "open", (), ()),
        ("1.1", "1", "ticked", (), ("1.1", "1.2")),
        ("1.2", "1", "open", ("1.1",), ("2.1",)),
        ("2", "feature", "open", ("1.1",), ()),
    ]
    assert "Optional." in tasks[2].body and "all of them" in tasks[3].body
    assert unplaced(source) == [("tasks.md:7", "7.1")]


def test_a_kiro_bugfix_keeps_what_is_unchanged_and_may_have_headings_for_tasks(tmp_path):
    files = {
        "bugfix.md": "### Agora\n1.1 it crashes\n### Esperado\n2.1 it lends\n2.2 it logs\n### Igual\n3.1 it\nreturns\n",
        "tasks.md": '## Tarefa 1: Mend\n- [x] a\n- [x] b\n## Tarefa 2: Test\n- [x] c\n- [ ] d\n## Ordem\n```json\n{"waves": [\n```\n',
    }
    [source] = kiro.read(write(tmp_path / "crash", files))
    feature, *tasks = source.entries
    assert feature.type == "issue" and "it crashes" in feature.body
    assert list(feature.criteria) == [
        Line("2.1", "it lends"),
        Line("2.2", "it logs"),
        Line("3.1", "it returns", "keep"),
    ]
    assert [(task.id, task.title, task.state) for task in tasks] == [("1", "Mend", "ticked"), ("2", "Test", "open")]
    assert unplaced(source) == [("tasks.md:8", "")]


def test_openspec_takes_no_criterion_from_a_removal_and_leaves_the_archive_out_of_a_project(tmp_path):
    write(tmp_path / "openspec/changes/add-loans", OPENSPEC)
    write(tmp_path / "openspec/changes/archive/2025-01-01-old", OPENSPEC)
    write(tmp_path / "openspec/specs/library/cards", {"spec.md": "### Requirement: Cards\n#### Scenario: New\n- ok\n"})
    change, capability = openspec.read(tmp_path)
    feature, *tasks = change.entries
    assert (change.key, capability.key) == ("changes/add-loans", "specs/library/cards")
    assert feature.requirements == 2 and "a fine is due" in feature.body and "Books vanish." in feature.body
    assert list(feature.criteria) == [
        Line("library/loans/Lending/Free book", "Free book: WHEN it is free THEN it is lent"),
        Line("library/loans/Lending/已借出", "已借出: 当 已借出"),
    ]
    assert [task.parent for task in tasks] == ["feature", "1.1", "feature", "feature"] and len(by_key(change)) == 5
    assert unplaced(change) == [("proposal.md:9", "It is quick"), ("archive:1", "")]
    assert [source.key for source in openspec.read(tmp_path / "openspec/changes/archive")] == ["changes/old"]


def test_keys_outlast_new_lines_ticks_and_archiving(tmp_path):
    [before] = openspec.read(write(tmp_path / "openspec/changes/add-loans", OPENSPEC))
    tasks = "- [ ] Think first\n\n" + OPENSPEC["tasks.md"].replace("[ ]", "[x]")
    folder = write(tmp_path / "openspec/changes/archive/2026-02-03-add-loans", OPENSPEC | {"tasks.md": tasks})
    [after] = openspec.read(folder)
    assert after.key == before.key and after.entries[0].criteria == before.entries[0].criteria
    assert [by_key(after)[entry.key].title for entry in before.entries] == [entry.title for entry in before.entries]


@pytest.mark.parametrize(("reader", "place", "files"), FORMATS)
def test_a_feature_is_the_same_however_it_is_named_or_saved_and_only_one_format_claims_it(
    tmp_path, reader, place, files
):
    project = write(tmp_path / "project", {"README.md": "# Loans\n\n## 1. Use\n\nSo:\n\n1. Run it\n\n- [ ] 1. Docs\n"})
    for _, other_place, other_files in FORMATS:
        write(project / other_place, other_files)
    folder = project / place
    [whole] = reader.read(project)
    saved = {name: "\ufeff" + text.replace("\n", " \r\n") for name, text in files.items()}
    copy = shutil.copytree(folder, tmp_path / "copies" / folder.name)
    for path in (folder, folder.parent, folder / "tasks.md", copy, copy.parent, copy / "tasks.md"):
        assert [content(source) for source in reader.read(path)] == [content(whole)]
        assert not any(other.read(path) for other, _, _ in FORMATS if other is not reader)
    [windows] = reader.read(write(tmp_path / "windows" / folder.name, saved))
    assert [e._replace(place="", body="") for e in windows.entries] == [
        e._replace(place="", body="") for e in whole.entries
    ]
    [part] = reader.read(folder / next(iter(files)))
    assert (part.key, part.entries, part.is_whole) == (whole.key, whole.entries[:1], False)
    [alone] = reader.read(write(tmp_path / "alone", {"tasks.md": files["tasks.md"].replace("Run tests", "1.2 Run")}))
    assert len(alone.entries) == len(whole.entries) and not alone.is_whole
    assert reader.read(project / "README.md") == reader.read(tmp_path / "absent") == []


def test_what_cannot_be_read_is_refused_with_its_place(tmp_path):
    folder = write(tmp_path / "001-loans", SPEC_KIT)
    (folder / "plan.md").write_bytes(b"# Plan\n\ncaf\xe9\n")
    with pytest.raises(Refusal, match=r"plan\.md:3: this is not UTF-8"):
        importers.read(folder)
    (folder / "plan.md").unlink()
    (folder / "plan.md").symlink_to(write(tmp_path, {"diary.md": "Private."}) / "diary.md")
    with pytest.raises(Refusal, match=r"plan\.md:1: this links to a file outside"):
        importers.read(folder)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- [ ] 1 Loans\n- [ ] 1.1借书\n- [ ] 3 more ideas\n", [("1", "feature"), ("1.1", "1")]),
        ("## Phase 1: Build\n- [1.1] Lend\n- [1.2] Return\n", [("1.1", "feature"), ("1.2", "feature")]),
        ("### T001: Lend\n- [ ] compiles\n### T002 [P] Return\n", [("T001", "feature"), ("T002", "feature")]),
        ("## フェーズ1: 基盤\n### タスク1-1: 貸出\n- [x] a\n- [x] b\n", [("1-1", "feature")]),
        ("## Phase 1: Build\n- [ ] Lend\n- [ ] Return\n", [("", "feature"), ("", "feature")]),
        ("- [ ] 1. Lend\n- [ ] 1. Return\n- [ ] 1.1 Log\n", [("1", "feature"), ("1", "feature"), ("1.1", "1")]),
    ],
)
def test_tasks_are_found_outside_the_template(tmp_path, text, expected):
    [source] = kiro.read(write(tmp_path / ".kiro/specs/loans", {"tasks.md": text}))
    entries = by_key(source)
    assert [
        (task.id, entries[task.parent].id if task.parent != "feature" else "feature") for task in source.entries[1:]
    ] == expected
    assert len(entries) == len(source.entries)
