import os
import re

import pytest

from edge.errors import InputError
from edge.settings import load_settings
from edge.settings.seat import SeatSettings
from edge.unit.settings_file import save_settings

SEAT = SeatSettings(region=(0.25, 0.1, 0.8, 0.95))
CHANGE = {"seat.region": SEAT.region}
OLD, NEW = "[0, 0.0, 1, 1.0]", "[0.25, 0.1, 0.8, 0.95]"
FILE = (
    "# Truck 7, Zoë's\nsource   = 'sim'  # for now\n\n"
    "[seat]\nregion = {}  # drawn in May\n\n[visible]\nenabled = false\n"
)
FORMS = {
    "plain": FILE,
    "windows": "\ufeff" + FILE.replace("\n", "\r\n"),
    "mixed endings": FILE.replace("\n\n", "\r\n\n"),
    "dotted": "seat.region = {}\nsource = 'sim'",
    "inline": "seat = {{ region = {} }} # here\n",
}


def saved(folder, text):
    path = folder / "lidwatch.toml"
    path.write_bytes(text.encode())
    save_settings(path, CHANGE)
    assert load_settings(path).seat == SEAT
    assert list(folder.iterdir()) == [path]
    return path.read_bytes().decode()


@pytest.mark.parametrize("form", FORMS)
def test_only_the_four_numbers_change(tmp_path, form):
    assert saved(tmp_path, FORMS[form].format(OLD)) == FORMS[form].format(NEW)


def test_comments_between_the_numbers_stay(tmp_path):
    text = "[seat]\nregion = [\n  {}, # left\n  {}, # top\n  {},\n  {},\n]\n"
    assert saved(tmp_path, text.format(0, 0, 1, 1)) == text.format(*SEAT.region)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "source = 'sim'",
        "[visible]\r\nenabled = false # no newline follows",
        "[seat]\n# region = [0, 0, 1, 1]\n\n# Daylight\n[visible]\nenabled = false\n",
        "[seat]",
    ],
)
def test_a_file_with_no_region_gains_one_and_loses_nothing(tmp_path, text):
    after = saved(tmp_path, text)
    kept = [line for line in after.splitlines() if line in text.splitlines() and line]
    assert kept == [line for line in text.splitlines() if line]
    assert "\r" not in text or not re.search("(?<!\r)\n", after)


def test_mode_owner_and_link_are_kept(tmp_path):
    real, link = tmp_path / "real.toml", tmp_path / "link.toml"
    real.write_text(FILE.format(OLD))
    real.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(real, 123, 456)
    link.symlink_to(real)
    before = real.stat()
    save_settings(link, CHANGE)
    after = real.stat()
    assert link.is_symlink()
    assert real.read_text() == FILE.format(NEW)
    assert after[:1] + after[4:6] == before[:1] + before[4:6]


def test_a_file_broken_since_the_start_is_left_alone(tmp_path):
    (tmp_path / "s.toml").write_text("[seat")
    with pytest.raises(InputError, match=r"s\.toml"):
        save_settings(tmp_path / "s.toml", CHANGE)
    assert (tmp_path / "s.toml").read_text() == "[seat"


def test_a_failing_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "s.toml"
    path.write_text(FILE.format(OLD))
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="No space left"):
        save_settings(path, CHANGE)
    assert path.read_text() == FILE.format(OLD)
    assert list(tmp_path.iterdir()) == [path]


def test_nothing_is_called_saved_that_the_overlay_would_forget(tmp_path, monkeypatch):
    monkeypatch.setattr("edge.unit.service.mounts.MOUNTS", mounts := tmp_path / "mounts")
    mounts.write_text("overlayroot / overlay rw,upperdir=/media/root-rw/overlay 0 0")
    (path := tmp_path / "s.toml").touch()
    with pytest.raises(InputError, match="overlay off"):
        save_settings(path, CHANGE)


def test_any_settings_can_be_set_or_removed(tmp_path):
    (path := tmp_path / "s.toml").write_text(FILE.format(OLD))
    changes = {"source": "0", "visible.enabled": None, "mqtt.url": None, "clips.enabled": True}
    save_settings(path, changes)
    settings = load_settings(path)
    assert (settings.source, settings.visible.enabled, settings.clips.enabled) == ("0", True, True)
    assert "# for now" in path.read_text()
    assert "mqtt" not in path.read_text()


def test_a_change_that_would_spoil_the_file_is_refused(tmp_path):
    (path := tmp_path / "s.toml").write_text(FILE.format(OLD))
    with pytest.raises(InputError, match="region"):
        save_settings(path, {"seat.region": (1, 1, 0, 0)})
    assert path.read_text() == FILE.format(OLD)
