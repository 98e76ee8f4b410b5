"""The dependencies that a list of tasks states, in words or in Kiro's graph."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise

from specproof.importers.markdown import Block, Document, plain
from specproof.importers.task_list import TaskList
from specproof.model.imported import Entry, Unplaced

_ID = r"(?:(?i:tasks?|tareas?|tarefas?) |任[务務] ?|タスク ?)?#?(?:T-?)?\d+(?:\.\d+)*[a-z]?(?![A-Za-z\d%]|\.\d)"
_TO = r"\s?(?:[-\u2013~\uff5e]|\.\.|through|to)\s?"
_AND = r"(?:\s?\([^()]{0,60}\))?\s*(?:,? ?(?:and|y|e|et|und|и) |[,+&/\u3001\uff0c和与と])\s*"
_IDS = rf"(?<![A-Za-z\d.-])(?>{_ID}(?:(?:{_TO}|{_AND}){_ID}){{0,100}})"
_NEEDS = (
    r"depend(?:s|ent|e|em|en)?(?: (?:on|upon|de|da|do))?|depend[eê]nc\w+|deps?|blocked by|prerequisites?"
    r"|依[赖賴存][于於]?|前置|의존|зависит от|h[äa]ngt ab von"
)
_HINTS = r"after|requires?|needs?"
_STATED = re.compile(
    rf"(?:(?P<who>{_IDS})(?:\s?\([^()]{{0,60}}\))?[\s:()]*(?:all |both )?)?"
    rf"(?:(?i:(?<![a-z])(?:(?P<needs>{_NEEDS})|{_HINTS}|(?P<blocks>blocks?|before|must (?:be )?complete(?:d)? before)))"
    rf"[\s:\uff1a_]*(?:[A-Za-z ]{{1,30}}\((?=T))?(?P<whom>{_IDS}))"
)
_MENTION = re.compile(rf"(?i){_NEEDS}|{_HINTS}|block|before")
_DENIED = re.compile(r"(?i)(?:\b(?:no|not|não|sin|without|never)|n't|[不无無])\s*(?:\w+ )?$")
_MOST_LINKS = 100_000


class _Links:
    def __init__(self, entries: list[Entry]) -> None:
        self.entries = {entry.key: entry for entry in entries}
        self.ids = [entry.id for entry in entries if entry.id == entry.key]
        self.places = {id: place for place, id in enumerate(self.ids)}
        self.deps: dict[str, dict[str, None]] = {}
        self.unplaced: list[Unplaced] = []
        self.room = _MOST_LINKS

    def known(self, written: str) -> str:
        bare = re.sub(r"^\D+", "", written).rstrip(".")
        forms = (written, *re.findall(r"T-?\d.*", written), bare)
        return next((form for form in forms if form in self.places), "")

    def named(self, text: str, place: str) -> list[str]:
        keys: list[str] = []
        for first, last in re.findall(rf"({_ID})(?:{_TO}({_ID}))?", text):
            start = self.known(first)
            stop = self.known(last) or self.known(re.sub(r"\d.*", "", start) + last) if last else start
            if start and stop:
                keys += self.ids[self.places[start] : self.places[stop] + 1]
            else:
                self.unplaced.append(Unplaced(place, "a dependency names a task that is not in this list", text))
        return keys

    def add(self, waiting: list[str], needed: list[str], place: str) -> None:
        if len(waiting) * len(needed) > self.room:
            self.unplaced.append(Unplaced(place, f"dependencies past the limit of {_MOST_LINKS:,} are left out"))
            return
        self.room -= len(waiting) * len(needed)
        lines = {key: self._line(key) for key in (*waiting, *needed)}
        for key in waiting:
            others = (other for other in needed if other not in lines[key] and key not in lines[other])
            self.deps.setdefault(key, {}).update(dict.fromkeys(others))

    def _line(self, key: str) -> list[str]:
        """A task and those that it is part of."""
        line = [key]
        while (key := self.entries[key].parent) in self.entries:
            line.append(key)
        return line


def linked(document: Document, listed: TaskList, *, has_graph: bool = False) -> tuple[list[Entry], list[Unplaced]]:
    links = _Links([task.entry for task in listed.tasks])
    for task in listed.tasks:
        _read_words(links, task.text, task.entry.key, task.entry.place)
    graphs = [block for block in document.blocks if has_graph and block.kind == "fence"]
    for block in graphs:
        _read_graph(links, block, document.place(block))
    for block in listed.prose:
        if block.kind in ("item", "text"):
            _read_words(links, block.text, "", document.place(block))
    arrows = (block for block in listed.prose if re.search(r"T\d+\W*(?:→|-+>)\W*T\d+", block.text))
    if (drawn := next((block for block in arrows if block not in graphs), None)) is not None:
        why = "an order drawn with arrows is kept as text and makes no dependency"
        links.unplaced.append(Unplaced(document.place(drawn), why, plain(drawn.text)[:200]))
    entries = [entry._replace(deps=tuple(links.deps.get(key, ()))) for key, entry in links.entries.items()]
    return entries, links.unplaced


def _read_words(links: _Links, text: str, own: str, place: str) -> None:
    for line in (re.sub(r"[*`\[\]]", "", line) for line in text.split("\n") if _MENTION.search(line)):
        for said in _STATED.finditer(line):
            # "After 3 tries" and "requires 3.11" name no task.
            is_quantity = said["whom"][0].isdigit() and (not said["needs"] or re.match(r" ?[^\W_]", line[said.end() :]))
            if is_quantity or _DENIED.search(line[max(0, said.start() - 30) : said.start()]):
                continue
            who = said["who"] if said["who"] and not (own and said["who"][0].isdigit()) else ""
            if not who and not own:
                opening = re.match(_IDS, line)
                is_first = (
                    opening and said["needs"] and not re.search(r"[;.。] |T\d", line[opening.end() : said.start()])
                )
                who = opening[0] if opening and is_first else ""
            if who and who[0].isdigit() and not (links.known(who.split()[0]) and line.startswith(who)):
                continue
            if who or (own and not (said["blocks"] or "").lower().startswith("before")):
                subjects, objects = links.named(who, place) if who else [own], links.named(said["whom"], place)
                links.add(*((objects, subjects) if said["blocks"] else (subjects, objects)), place)
            elif not own:
                links.unplaced.append(Unplaced(place, "it is not clear which task has this dependency", line))


def _read_graph(links: _Links, fence: Block, place: str) -> None:
    if '"waves"' in fence.text:
        try:
            pairs = list(_waves(json.loads(fence.text)["waves"]))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            links.unplaced.append(Unplaced(place, "the graph of waves cannot be read; it is kept as text"))
            return
        for waiting, needed in pairs:
            links.add(links.named(", ".join(waiting), place), links.named(", ".join(needed), place), place)
    elif re.match(r"\s*(?:graph|flowchart)\b", fence.text):
        labels = dict(re.findall(r"([\w.]+)[\[(]+\"?(?:[^\W\d]+ ?)?(\d+(?:\.\d+)*)", fence.text))
        for line in re.sub(r"\[[^\]\n]*\]|\([^)\n]*\)|\|[^|\n]*\|", "", fence.text).split("\n"):
            nodes = [[name.strip(" ;") for name in side.split("&")] for side in line.split("-->")]
            sides = [[links.known(labels.get(name) or name.replace("_", ".")) for name in side] for side in nodes]
            for needed, waiting in pairwise(sides):
                links.add(list(filter(None, waiting)), list(filter(None, needed)), place)


def _waves(waves: list[dict[str, object]]) -> Iterator[tuple[list[str], list[str]]]:
    """A wave waits for the one before it."""

    def ids(wave: dict[str, object]) -> list[str]:
        tasks = wave["tasks"] if isinstance(wave, dict) else wave
        if not isinstance(tasks, list):
            raise TypeError
        return [str(task["id"] if isinstance(task, dict) else task).partition(". ")[0] for task in tasks]

    for earlier, later in pairwise(filter(None, map(ids, waves))):
        yield later, earlier
