"""What the code computes instead, and the likely cause of a fault. No verdict rests on a guess made here."""
