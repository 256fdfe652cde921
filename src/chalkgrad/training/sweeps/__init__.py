"""Many copies of one problem, trained at once."""
