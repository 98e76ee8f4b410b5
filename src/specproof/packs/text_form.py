"""Reading a reply that was pasted from a chat."""

import re
from bisect import bisect_right
from collections import defaultdict

from specproof.model.problems import Problem, refuse
from specproof.packs import fences, limits, markers
from specproof.packs.drafts import Draft
from specproof.packs.markers import Marker
from specproof.packs.zip_form import sent_back

_AGAIN = "give the reply again in full, each file between its FILE and END FILE lines"


def drafts(text: str, problems: list[Problem]) -> list[Draft]:
    """Adds its faults to `problems`."""
    return _Reader(text, problems).drafts()


class _Reader:
    def __init__(self, text: str, problems: list[Problem]) -> None:
        self.problems = problems
        self.lines = re.split(r"\r{0,2}\n" if "\n" in text else "\r", text)
        self.marks: list[tuple[int, Marker]] = []
        self.places: dict[tuple[str, str], list[int]] = defaultdict(list)
        for number, line in enumerate(self.lines):
            for marker in markers.found_in(line):
                self.places[marker.kind, _key(marker)].append(len(self.marks))
                self.marks.append((number, marker))
            limits.check_count(len(self.marks) // 2)
        self.found: dict[str, Draft] = {}
        self.draft = Draft("")
        self.is_finished = False

    def drafts(self) -> list[Draft]:
        at = 0
        while at < len(self.marks):
            at = self._take(at) + 1
        if not self.found:
            if any(marker.kind in ("PACK", "SOURCE") for _, marker in self.marks):
                raise sent_back()
            message = "this is neither a ZIP file nor a text reply, which has lines such as `=== FILE path ===`"
            raise refuse("pack.unreadable", message, "ask the chat to answer as the pack says, and save all of it")
        if not self.is_finished and not any(problem.code == "pack.cut_off" for problem in self.problems):
            self.problems.append(Problem("pack.cut_off", "the reply stops before its END REPLY line", _AGAIN))
        if "" in self.found:
            self.problems.append(Problem("pack.layout", "no REPLY line names the ticket", "begin as the pack shows"))
        return list(self.found.values())

    def _take(self, at: int) -> int:
        """Returns the last marker that it used."""
        number, marker = self.marks[at]
        if marker.kind in ("PACK", "SOURCE"):
            # The whole conversation was pasted.
            return self._named_end(at) or at
        if marker.kind in ("REPLY", "END REPLY"):
            self._name_ticket(marker)
        elif marker.kind == "END FILE":
            message = f"line {number + 1} ends {marker.subject!r}, which no FILE line begins"
            self.problems.append(Problem("pack.layout", message, _AGAIN))
        elif marker.kind in ("FILE", "DELETE", "RESULT"):
            self.found[self.draft.ticket] = self.draft
            self.is_finished = marker.kind == "DELETE" and self.is_finished
            if marker.kind == "DELETE":
                self.draft.deletions.append(marker.subject)
            else:
                return self._take_file(at) if marker.kind == "FILE" else self._take_result(at)
        return at

    def _name_ticket(self, marker: Marker) -> None:
        self.is_finished = marker.kind == "END REPLY"
        ticket, _, pack = marker.subject.replace("`", "").partition(" ")
        ticket = ticket.rstrip(",")
        if not ticket or (self.is_finished and self.draft.ticket):
            return
        if ticket not in self.found:
            self.found[ticket] = self.found.pop("", Draft(ticket))
        self.draft = self.found[ticket]
        self.draft.ticket = ticket
        self.draft.pack = re.sub(r"(?i)^\s*pack:? +", "", pack).strip() or self.draft.pack

    def _take_file(self, at: int) -> int:
        path = self.marks[at][1].subject
        end = self._named_end(at)
        following = self.marks[at + 1][1] if at + 1 < len(self.marks) else None
        if not end and following and following.kind == "END FILE" and path.endswith(following.subject):
            end = at + 1
        lines = self._between(at, end or at + 1)
        is_closed = end or (following and fences.is_fenced(lines))
        content = fences.unfenced(lines, path) if is_closed else None
        if content is None:
            self.problems.append(Problem("pack.cut_off", f"the reply is cut off inside {path!r}", _AGAIN))
        else:
            self.draft.files.append((path, content.encode()))
            if re.match(r"\s*(`{3,}|~{3,}) ?(diff|patch)\b", next(filter(str.strip, lines), "")):
                self.draft.called_diffs.add(content.encode())
        return end or at

    def _take_result(self, at: int) -> int:
        text = "\n".join(self._between(at, at + 1))
        # The result comes last, so with it nothing is missing.
        self.is_finished = "{" in text
        self.draft.documents.append(text.encode() if re.sub(r"json|[`\s]", "", text) else b"")
        return at

    def _named_end(self, at: int) -> int:
        """The marker that closes this one by name, else 0. All others up to there are content."""
        marker = self.marks[at][1]
        ends = self.places[f"END {marker.kind}", _key(marker)]
        first = bisect_right(ends, at)
        later = ends[first : first + 100]
        end = next((end for end in later if self.marks[end][1].bar >= marker.bar), later[0] if later else 0)
        # A file that was broken off and begun again must not swallow its second start.
        starts = self.places[marker.kind, _key(marker)]
        again = starts[bisect_right(starts, at) :][:1]
        return 0 if again and again[0] < end and self.marks[again[0]][1].bar >= marker.bar else end

    def _between(self, at: int, end: int) -> list[str]:
        start = self.marks[at][0]
        lines = self.lines[start + 1 : self.marks[end][0] if end < len(self.marks) else None]
        margin = self.lines[start][: -len(self.lines[start].lstrip(" \t>"))]
        if all(line.startswith(margin) or margin.startswith(line) for line in lines):
            return [line[len(margin) :] for line in lines]
        return lines


def _key(marker: Marker) -> str:
    return marker.subject.replace("\\", "/").removeprefix("./")
