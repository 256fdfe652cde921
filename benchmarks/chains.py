"""A long problem, for measuring how time grows."""


def chain(length):
    lines = [f"h{k + 1} = tanh(w * h{k} + 0.5)" for k in range(length - 1)]
    forward = "\n".join([*lines, f"L = (h{length - 1} - 1)^2"])
    return (
        f'forward = """\n{forward}\n"""\nlearning_rate = 0.1\ninputs.h0 = 0.3\nparameters.w = 0.9\n'
    )
