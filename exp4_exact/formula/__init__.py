"""Numbers, vectors and conditions, as users write them in claims and in the parts of an algorithm."""
