"""Replaying a log on intervals, which hold every state that a correct implementation could be in."""
