"""Prints each alert of a fleet. It needs paho-mqtt.

MQTT_PASSWORD=... python mqtt_host.py broker.example.com 8883 --user office --ca-file ca.pem

The login must be allowed to read lidwatch/#, and to write and read fleet-office/mark.
"""

import argparse
import json
import os
import ssl
import sys
import time
import uuid

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

MARK_TOPIC = "fleet-office/mark"
PATIENCE_S = 5

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("host")
parser.add_argument("port", type=int, help="8883 always uses TLS")
parser.add_argument("--user", help="the password is read from MQTT_PASSWORD")
parser.add_argument("--ca-file", help="use TLS, and trust this certificate authority")
options = parser.parse_args()

latest = {}  # The highest seq of each run. A real host makes (device, boot, seq) a unique key.
silenced = set()
# The broker keeps alerts while this host is away, and `live` does not count that time. So the
# host sends itself a mark as it connects: whatever comes before the mark is old.
mark = None
listening = False


def on_connect(client, userdata, flags, reason, properties):
    global mark
    if reason.is_failure:
        sys.exit(f"the broker refused the login ({reason}); check --user and MQTT_PASSWORD")
    mark = uuid.uuid4().bytes
    client.subscribe([("lidwatch/+/alert", 1), (MARK_TOPIC, 1)])
    client.publish(MARK_TOPIC, mark, qos=1)


def on_mark(client, userdata, message):
    global mark, listening
    if message.payload == mark:
        mark, listening = None, True
        print("listening", flush=True)


def on_alert(client, userdata, message):
    global heard_at
    heard_at = time.monotonic()
    try:
        alert = json.loads(message.payload)
        run = (alert["device"], alert["boot"])
        if alert["seq"] > latest.get(run, 0):
            latest[run] = alert["seq"]
            show(alert)
    except (ValueError, KeyError, TypeError):
        print(f"a message on {message.topic!r} is not an alert", file=sys.stderr)


def show(alert):
    key, muted = (alert["device"], alert["kind"]), alert.get("muted")
    # A muted alert is passed over until the vehicle moves off and it starts again.
    if alert["phase"] == "start" and not muted and (not alert.get("continued") or key in silenced):
        when = "now" if alert["live"] and mark is None else "earlier"
        print(f"{alert['device']} ({alert['source']}): {alert['kind']}, {when}", flush=True)
    (silenced.add if muted else silenced.discard)(key)


client = Client(CallbackAPIVersion.VERSION2, "fleet-office", clean_session=False)
client.on_connect = on_connect
client.message_callback_add(MARK_TOPIC, on_mark)
client.message_callback_add("lidwatch/+/alert", on_alert)
client.username_pw_set(options.user, os.environ.get("MQTT_PASSWORD"))
try:
    if options.ca_file or options.port == 8883:
        tls = ssl.create_default_context(cafile=options.ca_file)
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT  # It refuses many home-made authorities.
        client.tls_set_context(tls)
    client.connect(options.host, options.port, keepalive=15)
except OSError as error:
    sys.exit(f"cannot connect ({error}); check the address, the TLS port and --ca-file")

heard_at = time.monotonic()
while not listening:
    if client.loop() or time.monotonic() > heard_at + PATIENCE_S:
        if mark:
            sys.exit(f"the broker's rules must let this login write and read {MARK_TOPIC}")
        sys.exit("the broker did not answer; if this port uses TLS, give --ca-file")
client.on_disconnect = lambda *_: print("the connection was lost; trying again", file=sys.stderr)
client.loop_forever()
