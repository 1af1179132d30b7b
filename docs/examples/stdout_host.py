"""lidwatch run | python stdout_host.py"""

import json
import sys

for line in sys.stdin:
    event = json.loads(line)
    if event["type"] == "alert" and event["phase"] == "start" and not event.get("continued"):
        print(f"{event['kind']} at {event['t']} s", flush=True)
