"""python mqtt_host.py localhost 1883"""

import json
import sys

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

latest = {}  # The highest seq of each run. A real host makes (device, boot, seq) a unique key.


def on_message(client, userdata, message):
    alert = json.loads(message.payload)
    run = (alert["device"], alert["boot"])
    if alert["seq"] <= latest.get(run, 0):
        return
    latest[run] = alert["seq"]
    if alert["phase"] == "start" and not alert.get("continued"):
        when = "now" if alert["live"] else f"at least {alert['age']:.0f} s ago"
        print(f"{alert['device']}: {alert['kind']}, {when}", flush=True)


# A lasting session, so that the broker keeps alerts while this host is away.
client = Client(CallbackAPIVersion.VERSION2, "fleet-office", clean_session=False)
client.on_connect = lambda *_: client.subscribe("lidwatch/+/alert", qos=1)
client.on_subscribe = lambda *_: print("listening", flush=True)
client.on_message = on_message
client.connect(sys.argv[1], int(sys.argv[2]))
client.loop_forever()
