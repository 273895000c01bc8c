"""Group commit. Requests that arrive during one commit share the next, and each is answered as if it had been alone."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal

from dedup.api import Store
from dedup.service.answers import is_store_fault
from dedup.store import standing
from dedup.store.admission import SUSPECT_IDS

MOST_WAITING_BYTES = 256 << 20
_GROUP_BYTES = 32 << 20


class Busy(Exception):
    """Too much is waiting to be written."""


@dataclass
class Write:
    action: Literal["ingest", "update", "delete"]
    documents: list[dict[str, Any]]
    """Each with its id as text. A deletion has one."""
    size: int
    answer: Future[dict[str, Any] | None] = field(default_factory=Future)
    """Set once the commit is on disk. None for the deletion of an id that has no document."""

    @property
    def ids(self) -> list[str]:
        return [document["id"] for document in self.documents]


class Writer:
    def __init__(self, store: Store, timed: Callable[[], Any]) -> None:
        self.store, self.waiting_bytes, self._timed = store, 0, timed
        self._waiting: deque[Write] = deque()
        self._counting, self._thread = threading.Lock(), ThreadPoolExecutor(1, "dedup-writer")

    def submit(self, write: Write) -> Future[dict[str, Any] | None]:
        with self._counting:
            if self.waiting_bytes + write.size > MOST_WAITING_BYTES:
                raise Busy
            self.waiting_bytes += write.size
        write.answer.set_running_or_notify_cancel()  # so that a client who hangs up cancels nothing
        self._waiting.append(write)
        self._thread.submit(self._write_next)
        return write.answer

    def close(self) -> None:
        """Finish what is waiting."""
        self._thread.shutdown()

    def _write_next(self) -> None:
        """Runs once for each request, so most runs find that an earlier one has done their work."""
        if not self._waiting:
            return
        group = [self._waiting.popleft()]
        try:
            # In the writer's turn no other process can come between a commit and the reading of its verdicts.
            with self.store.storage.folder.turn():
                self._fill(group)
                self._commit(group)
        except Exception as error:
            for write in group:
                if not write.answer.done():
                    write.answer.set_exception(error)
        with self._counting:
            self.waiting_bytes -= sum(write.size for write in group)

    def _fill(self, group: list[Write]) -> None:
        """Take the next requests, up to one whose answer would depend on the company."""
        first = group[0]
        ids, size = set(first.ids), first.size
        if not self._waiting or self._could_be_refused(first):
            return
        while self._waiting and size < _GROUP_BYTES:
            write = self._waiting[0]
            if write.action != first.action or not ids.isdisjoint(write.ids) or self._could_be_refused(write):
                return
            group.append(self._waiting.popleft())
            ids.update(write.ids)
            size += write.size

    def _could_be_refused(self, write: Write) -> bool:
        """Reused ids are told by their share of a commit's known ids, which other requests would water down."""
        if write.action != "ingest" or len(ids := write.ids) < SUSPECT_IDS:
            return False
        known = (standing.latest(self.store.storage, ids)["event"] > 0).sum()
        return bool(known + len(ids) - len(set(ids)) >= SUSPECT_IDS)

    def _commit(self, group: list[Write]) -> None:
        try:
            with self._timed():
                answers = self._delete(group) if group[0].action == "delete" else self._ingest(group)
        except Exception as error:
            if is_store_fault(error):
                raise
            if len(group) == 1:
                group[0].answer.set_exception(error)
            else:
                # A refusal stores nothing, so halving finds whose fault it was and lets the others through.
                self._commit(group[: len(group) // 2])
                self._commit(group[len(group) // 2 :])
            return
        for write, answer in zip(group, answers, strict=True):
            write.answer.set_result(answer)

    def _ingest(self, group: list[Write]) -> list[dict[str, Any] | None]:
        documents = [document for write in group for document in write.documents]
        # Roles go by exact names. Guessed ones would let one client's fields change how another's are read.
        roles: dict[str, Any] = {
            role: role if any(role in each for each in documents) else "none" for role in ("date", "url")
        }
        heading = dict.fromkeys(name for name in ("id", "text", *roles.values()) if name != "none")
        rows = [heading | first for first in documents[:1]] + documents[1:]
        change = self.store.ingest(rows, update=group[0].action == "update", id="id", text="text", **roles).change
        ids, texts = [each["id"] for each in documents], [each["text"] or "" for each in documents]
        verdicts = iter(standing.verdicts(self.store.storage, ids, texts))
        return [{"change": change, "documents": [next(verdicts) for _ in write.documents]} for write in group]

    def _delete(self, group: list[Write]) -> list[dict[str, Any] | None]:
        ids = [write.ids[0] for write in group]
        present = (standing.latest(self.store.storage, ids)["entry"] > 0).tolist()
        change = self.store.delete(ids).change if any(present) else None
        return [{"change": change, "id": id} if found else None for id, found in zip(ids, present, strict=True)]
