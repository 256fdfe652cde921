"""How each mistake changes a step.

A rewrite takes a step and its derivation, and yields each form of the mistake there: a word that
names the form, and the expression that is computed in place of the right one.
"""
