"""Scores the monitor on labelled videos. The project's own scoreboard uses the same rules.

A video is played to a fresh monitor, and what the monitor said is its *run*. The *rules* compare
the run with the video's *labels*, which gives *findings*. Those make the rates and the sheets.
"""
