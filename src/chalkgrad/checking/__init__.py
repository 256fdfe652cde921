"""Reading a learner's work, judging it, and naming the mistake."""
