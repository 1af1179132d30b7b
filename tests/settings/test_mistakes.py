"""A mistake in a settings file, or in a flag, gets a line that says how to mend it."""

import pytest

from edge.errors import InputError
from edge.settings import Settings, load_settings


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('lighting = "Steady"', "`lighting`; choose from steady, alternating, interlaced$"),
        ('privacy.share = "all"', "`privacy.share`; choose from nothing, alerts, everything$"),
        ('clips.kinds = ["sleep", "nap"]', "'nap' .* choose from microsleep, sleep, "),
        ('speaker.sounds = {nap = "a.wav"}', "'nap' .* choose from microsleep, sleep, "),
        ("#\r\nsource = \u201csim\u201d", "line 2, .* retype the left double quotation mark"),
        ('source =\u00a0"sim"', "retype the no-break space"),
        ("source = sim", r"line 1, column 10\)$"),
        ("source = ", r"end of document\)$"),
    ],
)
def test_a_mistake_in_the_file_is_explained(tmp_path, text, advice):
    (path := tmp_path / "s.toml").write_bytes(text.encode())
    with pytest.raises(InputError, match=advice):
        load_settings(path)


def test_a_change_touches_only_the_settings_that_it_names():
    own = Settings().changed({"source": "caf\udce9.mp4", "mqtt.username": "cab7"})
    changed = own.changed({"mqtt.url": "mqtt://depot"})
    assert (changed.source, changed.mqtt.username) == ("caf\udce9.mp4", "cab7")
    assert changed.mqtt.url == "mqtt://depot"
    assert changed.changed({"mqtt.url": None}) == own


def test_a_change_is_checked_as_a_file_is():
    with pytest.raises(InputError, match="read for speed already"):
        Settings().changed({"serial.speed_port": "tty"}).changed({"serial.port": "tty"})
