import io
import json
import os
import threading
import time
from itertools import pairwise

import cv2
import pytest

from edge.outputs.journal.labels import Clock
from edge.outputs.journal.reader import clips_beside
from edge.outputs.video.clips import QUEUE_LENGTH, ClipWriter
from tests.outputs.driving import BRIGHTNESS, Cab
from tests.outputs.samples import kept
from tools.measure.delivery_rig import wait_until

CLIPS = {"enabled": True}


def samples(journal):
    pieces = kept(journal, "curves")
    return [sample for p in pieces for sample in zip(p.times, p.eyes, p.left, p.pitch, strict=True)]


def assert_finely_covered(found, start, end):
    times = [t for t, *_ in found]
    assert times == sorted(set(times))
    assert all(b - a < 0.15 for a, b in pairwise(times) if start < b and a < end)
    assert times[0] <= start and end <= times[-1]


def test_an_alert_keeps_the_curves_from_ten_seconds_before_to_its_end(start, journal):
    stdout = io.BytesIO()
    cab = Cab(start(stdout=stdout))
    alerts = cab.drive(30) + cab.drive(4, "shut") + cab.drive(30)
    cab.stop()
    found = samples(journal)
    assert_finely_covered(found, alerts[0].t - 10, alerts[-1].t)
    assert found[0][0] > alerts[0].t - 10.2
    assert {sample[1:] for sample in found if 30.2 < sample[0] < 33.8} == {("c", 0, -3)}
    assert {sample[1:] for sample in found if 27 < sample[0] < 29.9} == {("o", 1, -3)}
    printed = [json.loads(line) for line in stdout.getvalue().splitlines()]
    assert [t for e in printed for t in e.get("times", ())] == [t for t, *_ in found]


def test_the_curves_before_an_alarm_are_kept_though_the_power_goes_during_it(start, journal):
    cab = Cab(start())
    (raised,) = cab.drive(30) + cab.drive(1.3, "shut")
    wait_until(lambda: journal.exists() and kept(journal, "curves"))
    cab.outputs.abandon()
    assert_finely_covered(samples(journal), raised.t - 10, raised.t)


def test_a_long_alert_is_thinned_but_not_before_another_and_the_summary_stays_last(start, journal):
    stdout = io.BytesIO()
    cab = Cab(start(stdout=stdout), fps=10)
    cab.drive(20)
    cab.drive(600, "away")
    cab.drive(0.3)
    raised = next(alert for alert in cab.drive(2, "shut") if alert.kind == "microsleep")
    cab.stop()
    found = samples(journal)
    assert_finely_covered(found, raised.t - 10, 622.1)
    assert 400 <= sum(200 <= t < 600 for t, *_ in found) <= 410
    assert {sample[1:] for sample in found if 21 < sample[0] < 619} == {("u", None, None)}
    assert json.loads(stdout.getvalue().splitlines()[-1])["type"] == "summary"


def replay(start, journal, **clips):
    """A replay waits for the encoder, where a camera drops pictures."""
    return Cab(start("file", journal={"file": str(journal)}, clips=CLIPS | clips))


def test_a_clip_shows_the_seconds_around_an_alert(start, journal):
    cab = replay(start, journal)
    raised, ended = cab.drive(30) + cab.drive(2, "shut") + cab.drive(10)
    cab.stop()
    ((first, last, path),) = clips_beside(journal, kept(journal)[0].boot)
    assert (first, last) == pytest.approx((raised.t - 5, ended.t + 2), abs=0.2)
    video, shut = cv2.VideoCapture(str(path)), []
    while (picture := video.read()[1]) is not None:
        shut.append(abs(picture.mean() - BRIGHTNESS["shut"]) < 20)
    assert (first + shut.index(True) / 10, sum(shut) / 10) == pytest.approx((30, 2), abs=0.11)
    assert (path.stat().st_mode | path.parent.stat().st_mode) & 0o077 == 0


def test_an_endless_alert_gets_a_bounded_clip(start, journal):
    cab = replay(start, journal)
    cab.drive(20)
    cab.drive(90, "shut")
    cab.stop()
    ((first, last, _),) = clips_beside(journal, kept(journal)[0].boot)
    assert last - first == pytest.approx(20, abs=0.2)


@pytest.mark.parametrize("enabled", [True, False])
def test_clips_expire_by_age_and_size_even_once_they_are_turned_off(start, journal, enabled):
    folder = journal.parent / "clips"
    folder.mkdir(parents=True)
    days_old = {"a_1_2.webm": (8, 10), "a_3_4.webm": (2, 600_000), "a_5_6.webm": (1, 600_000)}
    for name, (days, size) in (days_old | {"my_own_film.webm": (99, 10)}).items():
        (folder / name).write_bytes(bytes(size))
        os.utime(folder / name, (time.time() - days * 86_400,) * 2)
    start(clips={"enabled": enabled, "max_mb": 1}).close()
    assert sorted(path.name for path in folder.iterdir()) == ["a_5_6.webm", "my_own_film.webm"]


def test_setting_a_slow_clock_deletes_no_clip(start, journal):
    behind_s, clip = 90 * 86_400, journal.parent / "clips" / "a_1_2.webm"
    clip.parent.mkdir(parents=True)
    clip.touch()
    os.utime(clip, (time.time() - behind_s,) * 2)
    readings = []
    clock = Clock(lambda: readings.append(1) or time.time() - behind_s * (len(readings) < 2))
    for _ in range(2):
        start(journal={"enabled": False}, clock=clock).close()
    assert time.time() - clip.stat().st_mtime < 2 * 86_400


def test_a_hung_encoder_holds_up_no_alert_and_fills_no_memory(start, monkeypatch):
    card_answers, writers = threading.Event(), []
    monkeypatch.setattr(
        ClipWriter, "_write", lambda w, *_: writers.append(w) or card_answers.wait()
    )
    cab = Cab(start(clips=CLIPS))
    assert [cab.dozes() for _ in range(8)] == [False] * 8
    assert len(wait_until(lambda: writers)[0]._queue) < QUEUE_LENGTH + 10
    card_answers.set()


def test_a_nearly_full_disk_is_left_to_the_journal(start, journal, monkeypatch, caplog):
    monkeypatch.setattr("edge.outputs.video.clips.LEAVE_FREE_BYTES", 10**18)
    cab = Cab(start(clips=CLIPS))
    cab.dozes()
    wait_until(lambda: "clips" in cab.outputs.stuck() and "nearly full" in caplog.text)
    cab.stop()
    assert not list(journal.parent.glob("clips/*"))
    assert kept(journal)
