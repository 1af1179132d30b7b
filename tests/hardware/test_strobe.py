from itertools import pairwise

import pytest

from edge.capture.pi.rings import Ring
from edge.errors import InputError
from edge.frames import Light
from tests.hardware.bench import share
from tests.hardware.fake_sensor import IMX219, IMX296, IMX708, MODELS, OV9281, Flaws, Scene
from tests.hardware.virtual_clock import VirtualClock

ROUGH = Flaws(drops=0.05, stamp_jitter=80e-6, late_stamps=0.01, drift=500e-6, hold_ups=0.005)
every_sensor = pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)


@every_sensor
def test_frames_are_bright_and_dark_by_turns(bench, model):
    rig = bench(model)
    rig.run(4.5)
    shots = rig.run(5)
    assert all(shot.paired and not shot.wrong for shot in shots)
    assert all(a.frame.light is not b.frame.light for a, b in pairwise(shots))
    assert rig.camera.fault() is None


@every_sensor
def test_no_frame_gets_the_wrong_ring_on_a_struggling_board(bench, model):
    rig = bench(model, flaws=ROUGH, clock=VirtualClock(lateness=0.0005, hiccups=0.01))
    shots = rig.run(20)
    assert not any(shot.wrong for shot in shots)
    assert any(shot.truth.ring == "mixed" for shot in shots[200:])
    assert share(shots, lambda shot: shot.paired) > 0.8
    assert all(a.frame.t < b.frame.t for a, b in pairwise(shots))
    assert [shot.frame.index for shot in shots] == list(range(len(shots)))


@every_sensor
@pytest.mark.parametrize("error", [-0.07, -0.025, 0.01, 0.07])
def test_a_sensor_whose_clock_is_not_as_stated_is_still_paired(bench, model, error):
    rig = bench(model, flaws=Flaws(clock_error=error, drops=0.05, stamp_jitter=80e-6))
    start, shots = rig.run(4.5), rig.run(3)
    assert not any(shot.wrong for shot in start + shots)
    assert share(shots, lambda shot: shot.paired) >= 0.98
    assert rig.camera.fault() is None


def test_a_stamp_that_is_a_whole_period_late_does_not_pass_for_the_next_frame(bench):
    flaws, camera = Flaws(late_stamps=0.05), {"fps": 90}
    shots = bench(flaws=flaws, settings={"camera": camera}).run(20)
    assert not any(shot.wrong for shot in shots)
    assert share(shots, lambda shot: shot.paired) > 0.85


def test_the_rings_are_compared_in_light_not_in_grey(bench):
    rig = bench(scene=Scene(0.001, 0.17, 0.1))
    rig.run(4)
    added = rig.camera.illuminator.check.readings[-1].added
    assert added[Ring.ON_AXIS] / added[Ring.OFF_AXIS] == pytest.approx(1.7, abs=0.05)


def test_the_bench_notices_a_wrong_label(bench):
    assert share(bench(wiring=(27, 17)).run(3), lambda shot: shot.wrong) > 0.8


def test_the_strobe_finds_the_sensor_again_after_a_gap(bench):
    rig = bench()
    rig.run(3)
    rig.sensor.stalled = True
    rig.clock.wait(0.8)
    rig.sensor.stalled = False
    shots = rig.run(2)
    assert not any(shot.wrong for shot in shots)
    assert all(shot.paired for shot in shots[30:])


@pytest.mark.parametrize("seed", range(8))
def test_a_strobe_that_is_always_late_is_a_fault(bench, seed):
    rig = bench(clock=VirtualClock(lateness=0.015, seed=seed))
    assert not any(shot.wrong for shot in rig.run(10))
    assert "cannot keep step" in rig.camera.fault()


@pytest.mark.parametrize("model", [OV9281, IMX708], ids=["global", "rolling"])
@pytest.mark.parametrize("offset_ms", [-7, -2, 0.8, 4, 7.5])
def test_a_fixed_timing_offset_is_measured_and_corrected(bench, model, offset_ms):
    rig = bench(model, flaws=Flaws(offset=offset_ms / 1000, drops=0.05))
    rig.run(4)
    shots = rig.run(2)
    assert rig.camera.illuminator.measured_offset == pytest.approx(offset_ms / 1000, abs=0.0003)
    assert share(shots, lambda shot: shot.paired and not shot.wrong) > 0.95
    assert not any(shot.wrong for shot in shots)


def test_a_short_exposure_still_shows_the_offset(bench):
    rig = bench(scene=Scene(0, 4, 4), flaws=Flaws(offset=0.0005))
    rig.run(3)
    assert rig.camera.illuminator.measured_offset == pytest.approx(0.0005, abs=0.0006)
    assert not any(shot.wrong for shot in rig.run(1))


def test_changing_daylight_is_not_taken_for_an_offset(bench):
    rig = bench(scene=Scene(0.2, 0.0, 0.0))
    for shot in rig.shots(4):
        rig.sensor.scene = Scene(0.17 + 0.01 * (shot.truth.number % 7), 0.0, 0.0)
    assert rig.camera.illuminator.measured_offset is None


def test_an_offset_that_daylight_hid_is_found_when_the_face_is_lost_at_night(bench):
    rig = bench(scene=Scene(0.2, 0.0, 0.0), flaws=Flaws(offset=0.006))
    rig.run(25)
    rig.sensor.scene = Scene()
    rig.want(eyes=None)
    rig.run(6)
    assert rig.camera.illuminator.measured_offset == pytest.approx(0.006, abs=0.0003)


def test_the_pupils_confirm_the_phase(bench):
    rig = bench(pupils_show=True)
    rig.run(3)
    assert rig.camera.illuminator.check.confirmed
    assert rig.camera.fault() is None


def test_swapped_wires_are_named_and_worked_round(bench):
    rig = bench(wiring=(27, 17), pupils_show=True)
    rig.run(3)
    assert "leds.on_axis_pin = 27" in rig.camera.fault()
    assert all(shot.paired and not shot.wrong for shot in rig.run(3))


def test_reflections_cannot_swap_rings_that_the_pupils_have_confirmed(bench):
    rig = bench(pupils_show=True)
    rig.run(3)
    rig.pupils_show = False
    for shot in rig.shots(3):
        rig.want(seen_light=Light.DARK if shot.frame.light is Light.BRIGHT else Light.BRIGHT)
    assert rig.camera.fault() is None


def test_a_few_misread_pupils_swap_nothing(bench):
    rig = bench()
    for shot in rig.shots(10):
        rig.want(seen_light=Light.BRIGHT if shot.frame.index % 3 else Light.DARK)
    assert rig.camera.fault() is None


@pytest.mark.parametrize(("dead", "pin"), [("on_axis", 17), ("off_axis", 27)])
def test_a_dead_ring_is_named_and_the_other_lights_the_face(bench, dead, pin):
    rig = bench()
    rig.run(6)
    rig.sensor.scene = Scene(**{dead: 0.0})
    rig.run(3.5)
    assert f"{dead.replace('_', '-')} ring (GPIO {pin}) gives no light" in rig.camera.fault()
    shots = rig.run(3)
    assert len(shots) > 160
    assert all(
        shot.frame.light is Light.STEADY and shot.frame.pixels[30, 40] > 80 for shot in shots
    )

    rig.sensor.scene = Scene()
    rig.run(5)
    assert rig.camera.fault() is None


def test_a_reflective_jacket_with_no_face_in_view_is_not_a_dead_ring(bench):
    rig = bench(scene=Scene(on_axis=5, off_axis=0.1))
    rig.want(eyes=None)
    rig.run(8)
    assert rig.camera.fault() is None


def test_unequal_rings_are_not_a_fault(bench):
    rig = bench(scene=Scene(on_axis=0.07, off_axis=0.25))
    rig.run(4)
    assert all(a.frame.light is not b.frame.light for a, b in pairwise(rig.run(3)))
    assert rig.camera.fault() is None


def test_too_fast_a_rate_is_slowed_with_a_number_that_works(bench, caplog):
    rig = bench(IMX708, settings={"camera": {"fps": 60}})
    rig.run(3)
    assert "Set fps = 50" in caplog.text
    assert len(rig.run(2)) == pytest.approx(100, abs=2)

    caplog.clear()
    bench(IMX708, settings={"camera": {"fps": 50}}).open()
    assert not caplog.text


@pytest.mark.parametrize(
    ("settings", "advice", "mended"),
    [
        (
            {"camera": {"max_exposure_ms": 10}},
            "camera.max_exposure_ms = 8.1",
            {"camera": {"max_exposure_ms": 8.1}},
        ),
        (
            {"camera": {"max_exposure_ms": 3}, "leds": {"max_duty": 0.3}},
            "leds.max_duty = 0.62",
            {"camera": {"max_exposure_ms": 3}, "leds": {"max_duty": 0.62}},
        ),
    ],
)
def test_impossible_timing_is_refused_with_numbers_that_work(bench, settings, advice, mended):
    rig = bench(IMX219, settings=settings)
    with pytest.raises(InputError, match=advice):
        rig.open()
    assert not rig.board.held
    assert all(shot.paired for shot in bench(IMX219, settings=mended).run(5)[-30:])


def test_rings_driven_by_the_sensor_leave_the_pictures_to_tell_which(bench, caplog):
    rig = bench(IMX296, scene=Scene(0.15), settings={"leds": {"drive": "sensor"}})
    assert {shot.frame.light for shot in rig.run(2)} == {Light.ALTERNATING}
    assert not rig.pulses()
    assert "imx296.tout_width" in caplog.text


def test_a_rolling_sensor_cannot_drive_the_rings(bench):
    with pytest.raises(InputError, match="global-shutter"):
        bench(IMX708, settings={"leds": {"drive": "sensor"}}).open()
