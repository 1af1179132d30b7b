import pytest
from click.testing import CliRunner

from edge.capture.source import public_name, without_passwords
from edge.capture.stream import Stream
from edge.cli import main
from edge.errors import InputError
from edge.settings import Settings
from edge.unit.sources import open_source

ADDRESSES = [
    "rtsp://admin:{}@192.168.1.5:554/a",
    "rtsp://admin:{}@cab.local:554/a",
    "rtsp://admin:{}@cab/a.txt",
    "http://192.168.1.5/video.cgi?user=admin&pwd={}",
    "rtsp://cab:554/user=admin_password={}_channel=1",
]


def slips(text):
    """With one key missed, doubled, swapped or replaced, or with its start or end lost."""
    for at, key in enumerate(text):
        before, after = text[:at], text[at + 1 :]
        yield from (before + after, before + 2 * key + after, before, key + after)
        yield before + after[:1] + key + after[1:]
        yield from (before + wrong + after for wrong in " :;/\\@.2'")


@pytest.mark.parametrize("password", ["QZQZ", "7979", "QZ@QZ", "QZ/QZ", "79#79", "QZ:QZ", "QZ QZ"])
@pytest.mark.parametrize("address", ADDRESSES)
def test_no_slip_of_the_hand_shows_any_of_the_password(address, password):
    for typed in slips(address.format(password)):
        if "admin" in typed or "://" in typed:  # Else it may be a bare word, as a file's name is.
            shown = public_name(typed)
            assert password[:2] not in shown, typed


@pytest.mark.parametrize("form", ["u:{}@HOST/a", "HOST/password={}&n=1", "HOST?pwd={}"])
def test_no_part_of_a_password_is_shown(form):
    by_number, by_name = (f"rtsp://{form}".replace("HOST", at) for at in ("10.0.0.7:9", "cab:554"))
    assert public_name(by_number.format("QQ")) == "rtsp://10.0.0.7:9"
    assert public_name(by_name.format("QQ")) == "rtsp://" + ("..." if "@" in form else "cab:554")
    for mark in "@/?#:\n":
        for address in (by_number, by_name):
            assert "Q" not in public_name(address.format(f"Q{mark}Q@Q"))


def test_an_address_is_hidden_wherever_it_stands_in_a_message():
    for message in ("extra argument ({})", "No such option '--source{}'", "{}: No such file"):
        for address in ADDRESSES:
            assert "QZ" not in without_passwords(message.format(address.format("QZ")))


def test_a_files_name_is_shown_whole(tmp_path):
    (there := tmp_path / "cab@10:30.mp4").touch()
    assert public_name(str(there)) == str(there)
    assert public_name("trips/lost.mp4") == "trips/lost.mp4"


@pytest.mark.parametrize("start", ["rtps://", "rtsp:/", " rtsp://", "rtsp//", "rtsp:", ""])
def test_a_mistyped_address_does_not_show_its_password(start):
    with pytest.raises(InputError, match=r"127\.0\.0\.1: no such file") as refusal:
        open_source(Settings(source=f"{start}admin:secret@127.0.0.1/a"))
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("ending", ["", ".txt"])
@pytest.mark.parametrize("command", ["run", "run --annotate a.mp4", "record a.tar", "aim"])
def test_no_command_shows_it(command, ending, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    source = f"rtsp//admin:secret@127.0.0.1/a{ending}"
    result = CliRunner().invoke(main, [*command.split(), "--source", source])
    assert result.exit_code and "no such file" in result.output
    assert "secret" not in result.output + caplog.text


@pytest.mark.parametrize("command", ["run", "run --config", "locate"])
def test_an_address_in_the_wrong_place_does_not_show_it(command):
    result = CliRunner().invoke(main, [*command.split(), "rtsp://admin:secret@127.0.0.1:1/a"])
    assert result.exit_code == 2 and "secret" not in result.output


@pytest.mark.parametrize("url", ["rtsp://", "http://[", "rtsp://127.0.0.1:port/"])
def test_a_malformed_address_is_refused(url):
    with pytest.raises(InputError, match="not a camera's address"):
        Stream(url)
