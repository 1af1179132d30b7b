"""Events, journals and MQTT captures as web pages for a fleet manager.

`build` drives the steps. `reading` parses the files, and `spool` hands over one unit at a time.
Its entries become `runs`, made of `episodes` (the alerts) and `slices` (the time), and then
`trips`. `verdict`, `totals`, `units` and `fleet` judge and sum those. `pages` and `tables` show
them.
"""
