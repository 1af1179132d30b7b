import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.feedback import VehicleState
from edge.vehicle.nmea import NmeaReader
from tests.outputs.samples import nmea, rmc

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def garble(sentence, chance):
    """Up to four faults: flipped bits, wrong, lost and stray bytes."""
    text = bytearray(sentence)
    for _ in range(chance.randrange(5)):
        at = chance.randrange(len(text))
        flipped = bytes([text[at] ^ 1 << chance.randrange(8)])
        digit = bytes([chance.choice(b"0123456789.,")])
        stray = chance.randbytes(chance.randrange(3))
        text[at : at + 1] = chance.choice([flipped, flipped, digit, stray])
    return bytes(text)


def speeds(*sentences, every=1.0):
    reader = NmeaReader(mute_below_kmh=20, identify=print)
    states = [reader.feed(sentence, index * every) for index, sentence in enumerate(sentences)]
    return [state and state.speed_kmh for state in states]


def test_rmc_gives_speed_time_and_place():
    assert NmeaReader(20, identify=print).feed(rmc(50), 0) == VehicleState(
        92.6, utc="2027-01-02T08:15:30Z", position=(51.502057, -0.125)
    )


@pytest.mark.parametrize(
    ("sentence", "kmh"),
    [
        (nmea("GPVTG,54.7,T,34.4,M,43.2,N,80.0,K,A"), 80),
        (nmea("GPVTG,,T,,M,50,N,,K"), 92.6),
        (nmea("GPRMC,123519,A,4807.038,N,01131.000,E,050.0,084.4,230394,003.1,W"), 92.6),
        (nmea(f"GNRMC,081530.000,A,5130.{'1' * 20},N,00007.{'5' * 20},W,50,8,020127,,,D,V"), 92.6),
        (b"\xb5b\x01$GPGSV,3," + rmc(50).rstrip(), 92.6),
        (nmea("GPVTG,,T,,M,43.2,N,80.0,K,N"), None),
        (nmea("GPVTG,,T,,M,43.2,N,30.0,K,A"), None),
        (rmc(50, valid="V"), None),
        (rmc(50, mode="E"), None),
        (rmc(50).split(b"*")[0] + b"\r\n", None),
        (rmc(50).replace(b",50,", b",60,"), None),
        *[(rmc(knots), None) for knots in ("", "NAN", "INF", "-50", "5E1", "900")],
    ],
)
def test_only_a_measured_speed_is_taken(sentence, kmh):
    assert speeds(sentence) == [kmh]


def test_a_stop_is_believed_at_the_third_reading_and_moving_off_at_once():
    assert speeds(rmc(50), rmc(0), rmc(0), rmc(0), rmc(50)) == [92.6, None, None, 0, 92.6]


def test_slow_readings_far_apart_or_between_lost_fixes_do_not_add_up():
    assert speeds(*[rmc(0)] * 4, every=6) == [None] * 4
    assert speeds(*[rmc(0, valid="V"), nmea("GPVTG,,T,,M,0.0,N,0.0,K")] * 4) == [None] * 8


@seeded
@given(st.binary(max_size=400), st.integers(1, 90))
def test_a_sentence_is_found_after_any_bytes_in_pieces_of_any_size(noise, piece):
    reader, text = NmeaReader(20, identify=print), noise + rmc(50)
    states = [reader.feed(text[at : at + piece], 0) for at in range(0, len(text), piece)]
    assert [state.speed_kmh for state in states if state] == [92.6]


@seeded
@given(
    st.sampled_from(["GPRMC", "GNVTG"]),
    st.lists(st.sampled_from([*"ANSEWKV", "", "0"]) | st.text("0123456789.-E", max_size=12)),
    st.integers(0, 2**32),
)
def test_nonsense_with_a_right_checksum_gives_nothing_impossible(address, junk, seed):
    fields, chance = rmc(50).decode()[7:-5].split(","), random.Random(seed)
    for field in junk:
        fields[chance.randrange(len(fields))] = field
    body = ",".join([address, *fields[: chance.choice([3, 7, 9, 12, 12, 12])]])
    state = NmeaReader(0, identify=print).feed(nmea(body), 0) or VehicleState()
    assert 0 <= (state.speed_kmh or 0) <= 400
    latitude, longitude = state.position or (0, 0)
    assert abs(latitude) <= 90 and abs(longitude) <= 180


def test_noise_that_passes_the_checksum_does_not_mute():
    # Two flips of one bit cancel in the checksum, and make 40 knots 0.
    fooled = rmc("40.0").replace(b"40.0,84", b"00.0,80")
    assert NmeaReader(0, identify=print).feed(fooled, 0).speed_kmh == 0
    chance = random.Random(1)
    line = [garble(rmc("40.0"), chance) for _ in range(5000)]
    line[100:102] = [fooled, fooled]
    heard = [speed for speed in speeds(*line) if speed is not None]
    assert len(heard) > 100
    assert min(heard) >= 20


def test_a_host_names_the_driver_in_a_sentence():
    named = []
    reader = NmeaReader(20, named.append)
    reader.feed(nmea("PLDWD,J. O'Neill^2C 50%41") + nmea("PLDWD,7").replace(b",7", b",8"), 0)
    reader.feed(nmea("PLDWD,Zoë,later field") + nmea("PLDWD,"), 0)
    assert named == [b"J. O'Neill, 50%41", "Zoë".encode(), b""]
