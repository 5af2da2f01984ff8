"""From results to certified digits, tables and files."""
