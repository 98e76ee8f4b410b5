"""This checkout's requests to `auto`."""

from pathlib import Path

from specproof.model.auto import Request
from specproof.store import auto_marks, documents
from specproof.store.layout import Layout


class Requests:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._folder = layout, auto_marks.folder(layout)

    def ids(self) -> list[str]:
        return sorted(file.stem for file in self._folder.glob("a-*.json"))

    def load(self, id: str) -> Request | None:
        if not self._file(id).exists():
            return None
        request: Request = documents.load_state(self._file(id), Request, f"specproof auto {id} --drop")
        return request

    def save(self, request: Request) -> None:
        documents.save(self._file(request.id), request)
        is_answered = request.triage and request.triage.lane == "answer"
        auto_marks.put(self._layout, request.id, None if is_answered else request.ticket)

    def remove(self, id: str) -> None:
        auto_marks.put(self._layout, id, None)
        self._file(id).unlink(missing_ok=True)

    def lock(self, id: str) -> Path:
        return self._folder / f"{id}.lock"

    def _file(self, id: str) -> Path:
        return self._folder / f"{id}.json"
