"""What the office asks of the units, and what they answer: clips and settings."""

import secrets
import sqlite3
import time
from datetime import date

import msgspec

from edge.errors import InputError
from edge.office.service.store import Store
from edge.outputs.files import write_durably
from edge.outputs.remote.messages import (
    Answer,
    ClipPiece,
    ClipRequest,
    Request,
    SettingsAnswer,
    SettingsChange,
    out_of_bounds,
    request_topic,
)

FLEET = ""
Values = dict[str, float]


class Remote:
    """Requests wait in the store, and the session publishes them for the broker to retain."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def wishes(self, device: str) -> Values:
        """What was set for this unit alone, or for FLEET."""
        text = self._store.value("SELECT settings FROM wishes WHERE device = ?", device)
        return msgspec.json.decode(text or "{}", type=Values)

    def change_named(self, name: str | None) -> Values | None:
        text = self._store.value("SELECT settings FROM changes WHERE name = ?", name)
        return text and msgspec.json.decode(text, type=Values)

    def change_settings(self, device: str, values: Values) -> None:
        """Replaces what was set for this unit alone, or for FLEET. Raises InputError."""
        if why := out_of_bounds(values):
            raise InputError(why)
        store = self._store
        with store.writing():
            store.run("REPLACE INTO wishes VALUES (?, ?)", device, msgspec.json.encode(values))
            for (each,) in store.rows("SELECT device FROM units WHERE ? IN (device, '')", device):
                self.ask_settings(each)

    def ask_settings(self, device: str) -> None:
        """Within `writing`. Units that get the same values get the same name."""
        store, values = self._store, self.wishes(FLEET) | self.wishes(device)
        if not (values or store.value("SELECT asked FROM units WHERE device = ?", device)):
            return
        text = msgspec.json.encode(values, order="sorted")
        if not (name := store.value("SELECT name FROM changes WHERE settings = ?", text)):
            name = f"{date.today()}-{secrets.token_hex(3)}"
            store.run("INSERT INTO changes VALUES (?, ?)", name, text)
        store.run("UPDATE units SET asked = ? WHERE device = ?", name, device)
        self._retain(device, SettingsChange(name, values))

    def ask_clip(self, episode: sqlite3.Row) -> None:
        """`episode` is a row of `episodes`. Asking again starts afresh."""
        store, request = (
            self._store,
            ClipRequest(secrets.token_hex(8), episode["boot"], episode["t"]),
        )
        with store.writing():
            if earlier := store.value("SELECT id FROM clip_requests WHERE episode = ?", episode[0]):
                self._close(episode["device"], earlier, None)
            sql = "REPLACE INTO clip_requests (episode, id, asked) VALUES (?, ?, ?)"
            store.run(sql, episode["id"], request.id, time.time())
            self._retain(episode["device"], request)

    def take_answer(self, device: str, answer: Answer) -> None:
        """Within `writing`. A clip that was not asked for, or is already here, is not kept."""
        store = self._store
        if isinstance(answer, SettingsAnswer):
            sql = "UPDATE units SET answer = ? WHERE device = ?"
            store.run(sql, msgspec.json.encode(answer), device)
            return
        sql = """SELECT boot FROM clip_requests JOIN episodes ON episodes.id = episode
            WHERE clip_requests.id = ? AND device = ? AND NOT done"""
        if not (boot := store.value(sql, answer.id, device)):
            return
        if not isinstance(answer, ClipPiece):
            self._close(device, answer.id, answer.reason[:300])
        elif answer.boot != boot or answer.index >= answer.count:
            raise ValueError("it is not a piece of the clip that was asked for")
        else:
            self._take_piece(device, answer)

    def _take_piece(self, device: str, piece: ClipPiece) -> None:
        store = self._store
        store.run("REPLACE INTO clip_pieces VALUES (?, ?, ?)", piece.id, piece.index, piece.data)
        ours = "FROM clip_pieces WHERE id = ? AND number < ?"
        if store.value(f"SELECT count(*) {ours}", piece.id, piece.count) < piece.count:
            return
        name = f"{piece.boot}_{round(piece.start * 1000)}_{round(piece.end * 1000)}.webm"
        folder, why = store.clip_folder(device), None
        pieces = store.rows(f"SELECT data {ours} ORDER BY number", piece.id, piece.count)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            write_durably(folder / name, b"".join(data for (data,) in pieces))
        except OSError as error:
            why = f"the office could not save it ({error.strerror})"
        self._close(device, piece.id, why)

    def _close(self, device: str, request_id: str, reason: str | None) -> None:
        store = self._store
        store.run("UPDATE clip_requests SET done = 1, reason = ? WHERE id = ?", reason, request_id)
        store.run("DELETE FROM clip_pieces WHERE id = ?", request_id)
        topic = request_topic(device, ClipRequest(request_id, "0", 0))
        store.run("REPLACE INTO requests VALUES (?, ?, 0)", topic, b"")

    def _retain(self, device: str, request: Request) -> None:
        topic, payload = request_topic(device, request), msgspec.json.encode(request)
        self._store.run("REPLACE INTO requests VALUES (?, ?, 0)", topic, payload)
