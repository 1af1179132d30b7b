"""Simulated trucks and a broker of their own, so that one command shows the whole office."""
