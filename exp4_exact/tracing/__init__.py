"""Turning a user's function into formulas, once for all rounds and histories, and refusing one with hidden memory."""
