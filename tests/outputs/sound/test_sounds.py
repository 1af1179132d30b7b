import math

from edge.events import AlertKind
from edge.outputs.sound.sounds import FAULT_HZ, PATTERNS, Sounds
from edge.settings import BuzzerSettings
from tests.outputs.samples import alert


def play(*alerts, seconds=20):
    """The beeps (start, end, pitch) and the line's spells, waking only when Sounds asks to."""
    sounds, alerts = Sounds(BuzzerSettings().alarm_kinds, -1.0), list(alerts)
    beeps, line, now = [], [], 0.0
    while now < seconds:
        while alerts and alerts[0].t <= now:
            sounds.hear(alerts.pop(0), now)
        pitch, level, hold = sounds.at(now)
        then = min(now + hold + 1e-6, alerts[0].t if alerts else math.inf, seconds)
        for spells, value in ((beeps, pitch), (line, level)):
            if value and spells and spells[-1][1:] == (round(now, 3), value):
                spells[-1] = (spells[-1][0], round(then, 3), value)
            elif value:
                spells.append((round(now, 3), round(then, 3), value))
        now = then
    return beeps, [spell[:2] for spell in line]


def test_the_sound_grows_from_drowsy_to_unresponsive():
    kinds = ["drowsy", "distracted", "microsleep", "sleep", "unresponsive"]
    sounding = [sum(end - begin for begin, end, _ in play(alert(0, kind))[0]) for kind in kinds]
    assert sounding == sorted(set(sounding))
    assert set(PATTERNS) == set(AlertKind)


def test_a_fault_is_two_long_low_tones_a_minute_and_leaves_the_line_alone():
    beeps, line = play(alert(0, "camera_blocked"), seconds=61)
    assert beeps == [(0, 0.7, FAULT_HZ), (1.1, 1.8, FAULT_HZ), (60, 60.7, FAULT_HZ)]
    assert line == []


def test_a_driver_lost_from_sight_with_low_eyes_hears_the_alarm_even_during_a_fault():
    alarm, _ = play(alert(2))
    assert play(alert(2, "driver_unseen", level=2))[0] == alarm
    assert play(alert(2, "camera_blocked"), alert(2, "driver_unseen", level=2))[0] == alarm
    assert len(play(alert(2, "driver_unseen", level=1))[0]) == 2


def test_the_alarm_starts_at_once_and_stops_when_the_eyes_open():
    beeps, line = play(alert(2), alert(4.05, phase="end"))
    assert (beeps[0][0], beeps[-1][1]) == (2, 4.05)
    assert line == [(2, 4.05)]


def test_the_briefest_microsleep_is_still_heard_and_seen_by_a_tracker():
    beeps, line = play(alert(2), alert(2.01, phase="end"))
    assert len(beeps) == 3
    assert line == [(2, 3)]


def test_a_muted_alert_is_silent_until_the_vehicle_moves():
    unmuting = alert(5, phase="end", muted=True, continued=True), alert(5, continued=True)
    beeps, line = play(alert(1, muted=True), *unmuting, alert(8, phase="end"))
    assert beeps[0][0] == 5
    assert line == [(5, 8)]


def test_a_fault_never_interrupts_a_sleep_alarm():
    assert play(alert(0, "sleep"), alert(1, "hardware_fault")) == play(alert(0, "sleep"))


def test_a_fault_is_heard_while_drowsy_lasts():
    beeps, _ = play(alert(0, "drowsy"), alert(10, "driver_unseen"))
    assert (10, 10.7, FAULT_HZ) in beeps


def test_distraction_that_goes_on_sounds_faster():
    first, _ = play(alert(0, "distracted", level=1))
    second, _ = play(
        alert(0, "distracted", level=1),
        alert(0, "distracted", "end", level=1, continued=True),
        alert(0, "distracted", level=2, continued=True),
    )
    assert len(second) > 2 * len(first)


def test_a_covered_sound_plays_as_soon_as_it_is_uncovered():
    beeps, _ = play(alert(0, "sleep"), alert(1, "driver_unseen"), alert(10, "sleep", "end"))
    assert beeps[-2:] == [(10, 10.7, FAULT_HZ), (11.1, 11.8, FAULT_HZ)]


def test_two_that_start_together_are_played_in_turn():
    beeps, _ = play(alert(0, "drowsy"), alert(0, "driver_unseen"))
    assert [start for start, _, _ in beeps] == [0, 1.1, 1.8, 2.3, 2.8]


def test_one_that_ends_while_covered_is_not_played():
    fault = alert(1, "driver_unseen"), alert(5, "driver_unseen", "end")
    sleep = alert(0, "sleep"), alert(10, "sleep", "end")
    assert play(sleep[0], *fault, sleep[1]) == play(*sleep)
