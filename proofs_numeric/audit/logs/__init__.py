"""Reading and writing logs: from files and columns to arrays of rounds, with their printed precision."""
