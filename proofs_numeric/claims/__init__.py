"""Claims, what each kind gets to work with, and how they become formulas about each round of an instance."""
