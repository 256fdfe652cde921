"""Training: the derivation printed as a program, and the runs and sweeps that use it."""
