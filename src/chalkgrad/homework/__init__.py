"""Setting a class's homework from one problem, and marking it."""
