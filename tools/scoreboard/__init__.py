"""Scores the live monitor on real drivers, beside MediaPipe: `python -m tools.scoreboard`.

A *trial* is one clip or picture, shown one way to a fresh monitor. What the monitor said is its
*run*, and a *part* turns the runs of its trials into *figures*. The rules and the runs are those of
`lidwatch evaluate`. The monitor itself is imported late, since MediaPipe's environment lacks it.
"""
