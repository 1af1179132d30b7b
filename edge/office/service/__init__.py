"""The running office.

`session` takes messages from the broker, and `intake` puts them in the `store`, together with
the `notices` that they cause. `watch` adds notices for what lasts, and `delivery` sends them all.
`counting` keeps each unit's history ready, and `remote` holds what is asked of the units.
`office` starts and stops these.
"""
