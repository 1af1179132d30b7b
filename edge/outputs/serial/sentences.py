"""Events as proprietary NMEA 0183 sentences.

Every field has a greatest width, so that no sentence passes 82 characters. A number too wide for
its field is left empty, which in NMEA means unknown.
"""

import math
import zlib
from datetime import UTC, datetime
from functools import reduce
from operator import xor

from edge.events import Status, Summary, Yawn
from edge.outputs.messages import Heartbeat, SentAlert

Message = SentAlert | Status | Yawn | Summary | Heartbeat

ID_WIDTH, PART_WIDTH = 70, 60
_RESERVED = b"!$*,\\^~"


def sentences(message: Message) -> bytes:
    match message:
        case SentAlert():
            return _alert(message) + _place(message)
        case Status():
            shares = (message.perclos, message.drowsiness, message.coverage)
            return _sentence(
                "S",
                _number(message.t, 1, 10),
                message.state[:20],
                *(_number(share, 3, 5) for share in shares),
                _number(message.blink_rate, 0, 3),
                message.mode,
                "1" if message.health and message.health.stuck_outputs else "0",
            )
        case Yawn():
            return _sentence("Y", _number(message.t, 1, 10), _number(message.duration, 1, 7))
        case Summary():
            return _sentence("E", _number(message.t, 1, 10), _number(message.frames, 0, 12))
        case Heartbeat():
            return _sentence(
                "H",
                str(message.version),
                message.device,
                message.boot,
                message.source,
                "A" if message.judging else "V",
            )


def view_and_vehicle(status: Status) -> bytes:
    """The rest of a status, which seldom changes. Nothing, if none of it is known."""
    words = (status.speed_source, status.watching, status.picture)
    fields = (_number(status.speed_kmh, 1, 5), *((word or "")[:20] for word in words))
    return _sentence("V", *fields) if any(fields) else b""


def driver(driver_id: str | None) -> bytes:
    """A long ID is shortened in PLDWD, where it stays distinct, and comes whole in PLDWL."""
    parts = [""]
    for letter in driver_id or "":
        text = "".join(
            chr(byte) if 32 <= byte < 127 and byte not in _RESERVED else f"^{byte:02X}"
            for byte in letter.encode()
        )
        if len(parts[-1] + text) > PART_WIDTH:
            parts.append("")
        parts[-1] += text
    if len(whole := "".join(parts)) <= ID_WIDTH:
        return _sentence("D", whole)
    numbered = (_sentence("L", str(len(parts)), str(n), part) for n, part in enumerate(parts, 1))
    return _sentence("D", f"{parts[0]}#{zlib.crc32(whole.encode()):08x}") + b"".join(numbered)


def _alert(alert: SentAlert) -> bytes:
    return _sentence(
        "A",
        str(alert.seq % 10_000),
        _number(alert.t, 1, 10),
        alert.kind,
        alert.phase,
        _number(alert.level, 0, 1),
        "1" if alert.muted else "0",
        "1" if alert.continued else "0",
        _number(alert.duration, 1, 7),
        _number(alert.speed_kmh, 1, 5),
        _utc(alert, "%H%M%S"),
        str(min(int(alert.age), 99_999)),
    )


def _place(alert: SentAlert) -> bytes:
    if alert.position is None:
        return b""
    latitude, longitude = alert.position
    return _sentence(
        "P",
        str(alert.seq % 10_000),
        _degrees_minutes(latitude, 2),
        "N" if latitude >= 0 else "S",
        _degrees_minutes(longitude, 3),
        "E" if longitude >= 0 else "W",
        _utc(alert, "%d%m%y"),
    )


def _sentence(letter: str, *fields: str) -> bytes:
    body = ",".join((f"PLDW{letter}", *fields)).encode("ascii")
    return b"$%b*%02X\r\n" % (body, reduce(xor, body))


def _number(value: float | None, decimals: int, width: int) -> str:
    text = f"{value:.{decimals}f}" if value is not None and math.isfinite(value) else ""
    return text if len(text) <= width else ""


def _utc(alert: SentAlert, form: str) -> str:
    return datetime.fromisoformat(alert.utc).astimezone(UTC).strftime(form) if alert.utc else ""


def _degrees_minutes(angle: float, digits: int) -> str:
    degrees, rest = divmod(round(abs(angle) * 600_000), 600_000)
    return f"{degrees:0{digits}d}{rest / 10_000:07.4f}"
