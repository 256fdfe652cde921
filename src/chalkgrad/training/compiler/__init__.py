"""A derivation printed as machine code.

`graph` merges its steps into one graph of array operations, `fusion` decides which of them share
a loop, `arrays` and `functions` print those loops as LLVM IR, `loop` puts the training loop round
them, and `machine` compiles the result. None of them knows any calculus.
"""


class Uncompilable(Exception):
    """This problem, or this computer, is beyond the compiler. The NumPy program still runs."""
