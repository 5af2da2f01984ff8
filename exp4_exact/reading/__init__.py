"""From what users typed to exact numbers. Nothing read is executed."""
