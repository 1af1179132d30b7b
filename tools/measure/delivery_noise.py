"""Does noise on the speed line ever mute the alarm? `python -m tools.measure.delivery_noise`."""

import random

import click
import pynmea2

from edge.outputs.gnss import GnssReader

MUTE_BELOW_KMH = 20


def garble(sentence: bytes, chance: random.Random) -> bytes:
    """Up to four faults: flipped bits, wrong, lost and stray bytes."""
    text = bytearray(sentence)
    for _ in range(chance.randrange(5)):
        at = chance.randrange(len(text))
        flipped = bytes([text[at] ^ 1 << chance.randrange(8)])
        digit = bytes([chance.choice(b"0123456789.,")])
        stray = chance.randbytes(chance.randrange(3))
        text[at : at + 1] = chance.choice([flipped, flipped, digit, stray])
    return bytes(text)


@click.command()
@click.option("--sentences", default=300_000, show_default=True)
def main(sentences: int) -> None:
    fields = "081530.00,A,5130.1234,N,00007.5000,W,40.0,84.4,020127,,,A"
    rmc = pynmea2.RMC("GN", "RMC", fields.split(",")).render(newline=True).encode()
    chance = random.Random(0)
    guarded, trusting = GnssReader(MUTE_BELOW_KMH), GnssReader(0)
    mutes = {guarded: 0, trusting: 0}
    for second in range(sentences):
        received = garble(rmc, chance)
        for reader in mutes:
            state = reader.feed(received, second)
            if state and state.speed_kmh is not None and state.speed_kmh < MUTE_BELOW_KMH:
                mutes[reader] += 1
    print(f"{sentences} sentences at 74 km/h, four in five garbled: {mutes[guarded]} mutes")
    print(f"believing every sentence with a right checksum: {mutes[trusting]} mutes")
    raise SystemExit(bool(mutes[guarded]))


if __name__ == "__main__":
    main()
