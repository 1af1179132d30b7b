"""`lidwatch evaluate` on simulated videos."""

import csv
import shutil
from unittest.mock import patch

import cv2
import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.office.evaluate.run import Alert, Run
from tests.sim.staging import Person, Script, SimulatedCab, write_video

HEADER = "file,kind,start,end\n"


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """The eyes are shut from 2 s to 4 s, and the head is turned from 6 s to the end at 10 s."""
    path = tmp_path_factory.mktemp("video") / "nap.avi"
    driver = Person().shuts_eyes(2, 2).turns(6, 5, yaw=45)
    write_video(path, SimulatedCab(Script(10, driver), (320, 240), 15, "steady"), 15)
    return path


@pytest.fixture
def evaluate(video, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "videos").mkdir()
    shutil.copy(video, tmp_path / "videos")

    def run(spans, *options):
        if spans is not None:
            (tmp_path / "videos/spans.csv").write_text(HEADER + spans)
        return CliRunner().invoke(main, ["evaluate", "videos", *options])

    return run


def findings(folder):
    with (folder / "evaluation/findings.csv").open(encoding="utf-8-sig") as file:
        return {row["measure"]: row for row in csv.DictReader(file)}


def line(done, start):
    [found] = [line for line in done.output.splitlines() if line.startswith(start)]
    return " ".join(found.removeprefix(start).split())


def test_a_monitor_that_is_right_gets_rates_and_no_sheet(evaluate, tmp_path):
    done = evaluate("nap.avi,shut,2,4\nnap.avi,away,6,10\n", "--speed", "80")
    assert done.exit_code == 0
    assert line(done, "Closures alarmed on time") == "1 of 1 100% 21% to 100%"
    assert line(done, "Long looks that raise distracted") == "1 of 1 100% 21% to 100%"
    assert line(done, "False closure alarms").startswith("0 0.0 an hour 0.0 to 13")
    assert 0.9 < float(findings(tmp_path)["closures alarmed on time"]["delay_s"]) < 1.6
    assert 2.5 < float(findings(tmp_path)["long looks that raise distracted"]["delay_s"]) < 3.6
    assert not list(tmp_path.rglob("*.png"))


def test_each_error_is_listed_with_a_sheet(evaluate, tmp_path):
    done = evaluate("nap.avi,shut,4.8,6.2\nnap.avi,away,6,10\n")
    assert "no new alarm came" in line(done, "nap.avi at 0:04.8, missed:")
    assert line(done, "False closure alarms").startswith("1 362.4 an hour")
    wrong = [row for row in findings(tmp_path).values() if row["result"] != "right"]
    assert [row["result"] for row in wrong] == ["false", "missed"]
    for row in wrong:
        assert row["sheet"] in done.output
        sheet = cv2.imread(f"evaluation/{row['sheet']}")
        assert (sheet.shape, sheet[-200:-50, 50:250].any()) == ((816, 1200, 3), True)


def test_a_label_at_the_very_end_still_gets_its_sheet(evaluate, tmp_path):
    evaluate("nap.avi,shut,2,4\nnap.avi,away,6,10\nnap.avi,shut,10.4,12\n")
    assert [path.name for path in tmp_path.rglob("*.png")] == ["0001-missed-nap.png"]


def test_a_second_run_leaves_no_sheet_of_the_first(evaluate, tmp_path):
    evaluate(None)
    assert list(tmp_path.rglob("*.png"))
    (tmp_path / "evaluation/mine.png").touch()
    evaluate(None, "--no-sheets")
    assert [path.name for path in tmp_path.rglob("*.png")] == ["mine.png"]


def test_the_settings_and_the_speed_are_used(evaluate, tmp_path):
    (tmp_path / "slow.toml").write_text("[fatigue]\nmicrosleep_s = 1.75\n")
    evaluate("nap.avi,shut,2,4\n", "--config", "slow.toml", "--speed", "80")
    assert findings(tmp_path)["closures alarmed on time"]["result"] == "late"
    evaluate("nap.avi,away,6,10\n", "--speed", "5")
    assert findings(tmp_path)["long looks that raise distracted"]["result"] == "missed"


def test_the_frame_rate_can_be_given(evaluate):
    assert line(evaluate(None, "--no-sheets", "--fps", "5"), "Scored").startswith(
        "1 video, 0.5 min"
    )


def test_a_damaged_video_fails_the_run_but_the_others_are_scored(evaluate, tmp_path, caplog):
    (tmp_path / "videos/broken.mp4").write_text("no pictures")
    (tmp_path / "videos/._nap.avi").write_text("left by macOS")
    done = evaluate("nap.avi,shut,2,4\n", "--no-sheets")
    assert (done.exit_code, "broken.mp4: not a video" in caplog.text) == (1, True)
    assert line(done, "Closures alarmed on time").startswith("1 of 1")
    assert line(done, "Error:") == "1 of 2 videos could not be scored"


def test_a_subfolder_keeps_its_own_labels(evaluate, tmp_path):
    (tmp_path / "videos/monday").mkdir()
    (tmp_path / "videos/nap.avi").rename(tmp_path / "videos/monday/nap.avi")
    (tmp_path / "videos/monday/Spans.CSV").write_text(HEADER + "nap.avi,shut,2,4\n")
    assert line(evaluate(None, "--no-sheets"), "Closures alarmed on time").startswith("1 of 1")


def test_labels_that_fit_no_video_are_refused(evaluate, caplog):
    done = evaluate("nap.mp4,shut,2,4\n")
    assert (done.exit_code, "line 2: there is no file 'nap.mp4'" in done.output) == (1, True)
    done = evaluate("nap.avi,shut,2000,4000\n")
    assert (done.exit_code, "times must be seconds" in caplog.text) == (1, True)


@pytest.mark.parametrize("row", ["{},shut,1,2", "nap.avi,{},1,2", "nap.avi,shut,{},2"])
@pytest.mark.parametrize(
    "address", ["rtsp://me:hunter2@127.0.0.1/a", "http://127.0.0.1/pw=hunter2"]
)
def test_a_password_is_never_repeated(evaluate, row, address):
    for done in (evaluate(row.format(address)), evaluate("", "-o", address)):
        assert (done.exit_code != 0, "hunter2" in done.output) == (True, False)


def test_an_alarm_that_is_false_twice_over_is_shown_once(evaluate, tmp_path):
    sleep = Run("o", seconds=9, alerts=[Alert("sleep", 0.5, 4), Alert("driver_unseen", 5, 9)])
    with patch("edge.office.evaluate.folder.play", return_value=sleep):
        done = evaluate(None, "--no-sheets")
    assert line(done, "nap.avi at") == "0:00.5, false: sleep sounded for 3.5 s."
    assert len(findings(tmp_path)) == 2
    assert line(done, "Alerts that the driver could not be seen:") == "1."
