"""Driving running code through hard scenarios."""
