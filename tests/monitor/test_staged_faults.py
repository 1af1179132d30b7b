"""The scoreboard's faults and campaign, on a simulated sleeper and on the real ones that failed."""

import itertools
import shutil
from functools import cache

import cv2
import numpy as np
import pytest

from edge.locate import locate
from edge.office.evaluate import rules
from edge.office.evaluate.run import CLOSURES, Alert, Run
from edge.sim import Person, Script, SimulatedCab
from tools.scoreboard import looks, watchers
from tools.scoreboard.field import campaign, faults
from tools.scoreboard.field.faults import Stage
from tools.scoreboard.field.reports import ONSET_S, ROWS
from tools.scoreboard.grafts import Shot
from tools.scoreboard.trials import Trial, clip, dimmed, each, noisy

FPS = 10
BLINKS = {
    "p55_1": (23, 200, 205),
    "p57_1": (0, 60, 64),
    "p58_1": (114, 291, 295),
    "p59_1": (0, 152, 156),
    "p62_1": (236, 413, 417),
}
"""The first and last frames awake, and a shut one."""


def watch(frames):
    return watchers.lidwatch()(Trial("", "", lambda: frames, speed_kmh=90))


def play(shots, names, stage):
    if "re-encoded" in "".join(names) and not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    return watch(faults.spoilt(shots, names, stage))


@cache
def simulated(onset, asleep):
    driver = Person(eye_distance=faults.SIZE).sways().blink(1)
    script = Script(onset + 11, driver.shuts_eyes(onset) if asleep else driver.blinks(3.3))
    cab = SimulatedCab(script.sunlight(), (faults.WIDTH, faults.HEIGHT), FPS, "steady")
    return [
        Shot(frame.t, frame.pixels, np.array([(z.real, z.imag) for z in truth.people[0].pupils]))
        for frame, truth in cab.shots()
    ]


@cache
def real(name):
    (first, last, shut), frames = BLINKS[name], clip(f"drives/{name}.mp4")
    awake = [*range(last, first, -3)][:20]
    seen = {n: np.array([(e.x, e.y) for e in locate(frames[n][1])[0]]) for n in (*awake, shut)}
    before = list(itertools.islice(itertools.cycle(awake + awake[::-1]), ONSET_S * FPS))[::-1]
    shown = enumerate(before + [shut] * 14 * FPS)
    return list(faults.framed(Shot(i / FPS, frames[n][1], seen[n]) for i, n in shown))


@pytest.mark.parametrize("row", [row for row in ROWS if "glare" not in row])
def test_a_simulated_sleeper_ends_rightly(row):
    run = play(simulated(ONSET_S, True), row.split(" + "), Stage(ONSET_S, True, 0))
    assert ROWS[row](run), run


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("p55_1", "glare"),
        ("p55_1", "small glare"),
        ("p55_1", "hair"),
        ("p57_1", "hair"),
        ("p57_1", "patch"),
        ("p58_1", "glare"),
        ("p58_1", "stuck with a clock"),
        ("p58_1", "stuck and re-encoded"),
        ("p58_1", "held + re-encoded"),
        ("p59_1", "other seat"),
        ("p59_1", "slump"),
        ("p59_1", "half width, corrected"),
        ("p62_1", "glare"),
        ("p62_1", "sliding glare"),
    ],
)
def test_a_real_sleeper_ends_rightly(real_data, name, row):
    for seed in {"hair": (0, 1), "patch": (0, 1), "slump": (0, 2)}.get(row, (0,)):
        run = play(real(name), row.split(" + "), Stage(ONSET_S, True, seed))
        assert ROWS[row](run), run


@pytest.mark.parametrize(("blur", "light"), [(4, 1), (5, 1), (0.1, 0.2)])
def test_heavy_lids_alarm_or_their_picture_is_not_called_good(real_data, blur, light):
    frames = [(t, pixels) for t, pixels in clip("drives/p31_1.mp4") if 11 < t < 18]
    run = watch(each(frames, lambda p: dimmed(cv2.GaussianBlur(p, (0, 0), blur), light)))
    assert rules.on_time(run, 15.1) or "good" not in run.pictures, run


@pytest.mark.parametrize(("name", "at"), [("p62_3", 6.5), ("p20_1", 2.4)])
def test_a_sleeper_with_the_mouth_open_reaches_sleep(real_data, name, at):
    frames = [(t, pixels) for t, pixels in clip(f"drives/{name}.mp4") if t <= at]
    frames += [(at + n / FPS, frames[-1][1]) for n in range(1, 14 * FPS)]
    run = watch(noisy(frames, 1))
    assert any(alert.kind == "sleep" and alert.end > at + 13 for alert in run.alerts), run


@pytest.mark.parametrize("trial", looks.LONG_LOOKS, ids=lambda trial: trial.file)
def test_a_long_look_down_is_distracted_in_time(real_data, trial):
    run, began = watch(trial.frames()), looks.LONG_LOOKS[trial]
    assert any(began < t <= began + 3.5 for t in run.starts("distracted")), run


@pytest.mark.parametrize("seed", range(10))
def test_a_short_campaign_leaves_no_sleep_in_silence_and_alarms_nobody_awake(seed):
    asleep, awake = (
        play(simulated(campaign.ONSET_S, state), campaign.draw(seed), stage)
        for state in (True, False)
        for stage in [Stage(campaign.ONSET_S, state, seed)]
    )
    assert not campaign.passed_in_silence(asleep), asleep
    assert not awake.starts(*CLOSURES), awake


def test_an_alarm_that_ends_too_soon_is_silence():
    onset = campaign.ONSET_S
    ended, held = (Alert("microsleep", onset, onset + s) for s in (0.5, 11))
    assert campaign.passed_in_silence(Run(alerts=[ended]))
    assert not campaign.passed_in_silence(Run(alerts=[held]))
