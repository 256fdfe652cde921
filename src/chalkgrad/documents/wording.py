"""Each step's title, and its one sentence of why."""

from chalkgrad.calculus.derivation import Step
from chalkgrad.calculus.expressions import Call, is_op, walk
from chalkgrad.documents.model import Prose, prose
from chalkgrad.typeset.symbols import Symbols
from chalkgrad.typeset.tree import Node

# {q} is the step's result, {of} what that is about, {r} the result of the forward equation,
# {layer} and {below} are layers in words, and {f} is the name of a function.
_ANY_MODEL = {
    "affine": (
        "Weighted sum {q}",
        "Each entry multiplies the inputs by its weights and adds them up{and_bias}.",
    ),
    "activation": ("Apply {f} to get {q}", "The activation acts on each entry separately."),
    "softmax": (
        "Softmax gives {q}",
        "Softmax makes each score positive and divides by the total, which gives probabilities.",
    ),
    "loss": ("Loss", "The loss says in one number how far the output is from the target."),
    "conv": (
        "Convolution {q}",
        "The kernel slides over the input, and each entry sums the products under one window.",
    ),
    "maxpool": ("Max pooling {q}", "Each entry is the largest value in its window."),
    "avgpool": ("Average pooling {q}", "Each entry is the mean of its window."),
    "flatten": ("Flatten to {q}", "The rows are laid end to end, and no value changes."),
    "concat": ("Join to {q}", "The parts are laid end to end, and no value changes."),
    "stack": ("Join to {q}", "The parts are put one above another, and no value changes."),
    "row": ("Take out {q}", "One row is picked, and no value changes."),
    "pick": ("Take out {q}", "One entry is picked, and no value changes."),
    "matmul": (
        "Matrix product {q}",
        "Each entry is a row of the left factor times a column of the right.",
    ),
    "add": ("Sum {q}", "The terms are known, and are added."),
    "sub": ("Difference {q}", "Both values are known, and one is taken from the other."),
    "mul": ("Product {q}", "Both factors are known, and are multiplied{each}."),
    "div": ("Quotient {q}", "Both values are known, and one is divided by the other{each}."),
    "max": ("Maximum {q}", "The larger value is kept{each}."),
    "min": ("Minimum {q}", "The smaller value is kept{each}."),
    "last": ("Loss", "This one number is what all the gradients are taken of."),
    "forward": ("Compute {q}", "Everything on the right is known, so the numbers can be put in."),
    "given": (
        "The given gradient",
        "The gradient at the output is given, so the work starts from it.",
    ),
    "error-signal": (
        "Error signal",
        "This says how the loss changes when the output changes; every other "
        "gradient follows from it.",
    ),
    "combined": (
        "Error signal",
        "The derivatives of {f} and of the loss cancel to output minus target, so both "
        "are taken in one step.",
    ),
    "weights-gradient": (
        "Gradient of {of}",
        "A weight's gradient is the error at its output times the input that it "
        "multiplied{product}.",
    ),
    "bias-gradient": (
        "Gradient of {of}",
        "A bias is simply added, so its gradient is the error itself{summed}.",
    ),
    "pass-back": (
        "Pass the error back to {of}",
        "The error goes back through the same weights that carried the value forward.",
    ),
    "local-derivative": (
        "Slope of {f} at {of}",
        "The slope says how much of a small change gets through the activation.",
    ),
    "through-activation": (
        "Back through {f} to {of}",
        "Each entry's error is scaled by the slope of the activation there.",
    ),
    "through-softmax": (
        "Back through softmax to {of}",
        "Every probability depends on every score, so each entry's error is measured "
        "against the weighted mean of them all.",
    ),
    "through-add": (
        "Gradient of {of}",
        "A sum hands its gradient on unchanged to each of its terms{summed}.",
    ),
    "through-sub": (
        "Gradient of {of}",
        "A difference hands its gradient on, with the sign turned for what is subtracted{summed}.",
    ),
    "through-mul": (
        "Gradient of {of}",
        "In a product, each factor's gradient is scaled by the other factor{summed}.",
    ),
    "through-matmul": (
        "Gradient of {of}",
        "In a matrix product, each factor's gradient is multiplied by the other "
        "factor, transposed.",
    ),
    "through-max": (
        "Gradient of {of}",
        "A maximum passes its gradient to the larger operand only; a bracket is 1 where "
        "its test holds, and else 0.",
    ),
    "through-min": (
        "Gradient of {of}",
        "A minimum passes its gradient to the smaller operand only; a bracket is 1 where "
        "its test holds, and else 0.",
    ),
    "through-largest": (
        "Gradient of {of}",
        "A maximum passes its gradient to the largest entry only.",
    ),
    "through-conv": (
        "Gradient of {of}",
        "Each window's error is spread back over the window, weighted by the kernel: a "
        "transposed convolution.",
    ),
    "kernel-gradient": (
        "Gradient of {of}",
        "The kernel is used in every window, so its gradient is the input "
        "convolved with the errors.",
    ),
    "through-maxpool": (
        "Gradient of {of}",
        "Each window's error goes to the entry that was its maximum, and the others get none.",
    ),
    "through-avgpool": (
        "Gradient of {of}",
        "Each window's error is shared equally among its entries.",
    ),
    "moved": (
        "Gradient of {of}",
        "Entries were only moved, so each gradient goes back to where its entry came from.",
    ),
    "backward": (
        "Gradient of {of}",
        "The gradient of {r} is multiplied by the derivative of {r} by {of}{summed}.",
    ),
    "first": (
        "Gradient of {of}",
        "The last equation is differentiated by {of}, with everything else held fixed.",
    ),
    "penalty": (
        "Gradient of {of} from the penalty",
        "The penalty depends on each weight directly, and pulls it towards zero.",
    ),
    "sum-of-paths": (
        "Add up the paths to {of}",
        "{of} is used more than once, so its gradient is the sum of what each use contributes.",
    ),
    "unused": (
        "Gradient of {of}",
        "The loss does not depend on {of}, so its gradient is zero; check that this is meant.",
    ),
    "update": (
        "Update {of}",
        "Each entry takes a small step in the direction that lowers the loss.",
    ),
    "frozen": ("Keep {of}", "{of} is frozen: it has a gradient, but keeps its value."),
    "weight-decay": (
        "Weight decay for {of}",
        "The optimiser adds a pull towards zero to the gradient, without changing the loss.",
    ),
    "velocity": (
        "Velocity of {of}",
        "Part of the last step's direction is kept, and the new one is added to it.",
    ),
    "sum-of-squares": (
        "Sum of squared gradients of {of}",
        "Entries that have had large gradients will take smaller steps.",
    ),
    "first-moment": (
        "Mean gradient of {of}",
        "A running mean of the gradient smooths the direction of the step.",
    ),
    "second-moment": (
        "Mean squared gradient of {of}",
        "A running mean of each entry's square sets the size of its step.",
    ),
    "largest-moment": (
        "Largest mean square of {of}",
        "The largest mean square so far is kept, so that steps cannot grow again.",
    ),
    "bias-correction": (
        "Corrected mean {q}",
        "A running mean starts at zero, and this division makes up for that.",
    ),
    "working": ("Compute {q}", "The optimiser needs this for its step."),
}

_LAYERS = {
    "affine": (
        "Weighted sum in {layer}",
        "Each neuron multiplies its inputs by its weights and adds them up{and_bias}.",
    ),
    "activation": ("Activation of {layer}", "Each neuron passes its weighted sum through {f}."),
    "softmax": ("Softmax in {layer}", _ANY_MODEL["softmax"][1]),
    "weights-gradient": (
        "Gradient of the weights of {layer}",
        "A weight's gradient is the error at its neuron times the input that it carried{product}.",
    ),
    "bias-gradient": ("Gradient of the biases of {layer}", _ANY_MODEL["bias-gradient"][1]),
    "pass-back": (
        "Pass the error back to {layer}",
        "Each neuron collects the errors above it, scaled by the weights that carried its "
        "value forward, before any update.",
    ),
    "local-derivative": ("Slope of {f} in {layer}", _ANY_MODEL["local-derivative"][1]),
    "through-activation": (
        "Back through the activation of {layer}",
        "Each neuron's error is scaled by the slope of its activation.",
    ),
    "through-softmax": ("Back through the softmax of {layer}", _ANY_MODEL["through-softmax"][1]),
}


def layer_in_words(symbols: Symbols, layer: int | None) -> str:
    count = len(symbols.layers)
    return (
        "the output layer"
        if layer == count
        else "the hidden layer"
        if count == 2
        else f"hidden layer {layer}"
    )


def wording(step: Step, symbols: Symbols, matrices: bool = True) -> tuple[Prose, Prose]:
    """A step's title and its reason. Without `matrices`, it speaks of single entries."""
    q, forward = step.target, step.equation or step
    title, why = (symbols.layers and _LAYERS.get(step.rule)) or _ANY_MODEL[_rule(step)]
    if (
        q == symbols.derivation.loss
        and q.name in ("L", "J", "E", "C", "loss")
        and step.rule != "loss"
    ):
        title, why = _ANY_MODEL["last"]
    if step.rule == "update" and not symbols.problem.optimizer.is_plain_descent:
        why = "Each entry moves by the optimiser's rule, scaled by the learning rate."
    if step.rule == "loss":
        why = _loss_reason(step, why)
    if q.kind == "share" and step.rule != "penalty":
        title = "Gradient of {of} through {r}"
    if step.rule == "combined":
        forward = symbols.derivation.step_of[step.roles["output"].name]
    upstream = step.roles.get("upstream", forward.target)
    repeated = upstream.shape != q.shape and any(is_op(x, "sum") for x in walk(step.expression))
    outer = matrices and upstream.shape[0] == 1 and upstream.rank == 1 and q.rank == 2
    over = (
        ", summed over the samples"
        if symbols.layers
        else ", summed over all the places where it was used"
    )
    parts: dict[str, str | Node] = {
        "q": symbols.of(q),
        "of": symbols.of(q.base),
        "r": symbols.of(forward.target),
        "layer": layer_in_words(symbols, q.layer),
        "f": _function_name(forward),
        "and_bias": ", with its bias" if "bias" in step.roles or _has_bias_inside(step) else "",
        "product": "; the outer product gives them all at once" if outer else "",
        "each": ", entry by entry" if q.shape != (1, 1) else "",
        "summed": over if repeated else "",
    }
    if step.rule == "weights-gradient" and symbols.layers and upstream.shape[0] > 1:
        parts["product"] = (
            "; the matrix product sums one outer product for each sample" if matrices else over
        )
    return prose(title, **parts), prose(why, **parts)


def _rule(step: Step) -> str:
    if step.rule == "through-conv" and step.target.base == step.roles.get("weights"):
        return "kernel-gradient"
    if (
        step.phase == "backward"
        and step.rule.startswith("through-")
        and "upstream" not in step.roles
    ):
        return (
            step.rule
            if step.rule in ("through-activation", "through-max", "through-min")
            else "first"
        )
    if (
        step.rule.removeprefix("through-") in ("flatten", "concat", "stack", "row", "pick")
        and step.equation
    ):
        return "moved"
    return (
        step.rule
        if step.rule in _ANY_MODEL
        else "working"
        if step.phase == "update"
        else step.phase
    )


def _function_name(step: Step) -> str:
    call = step.expression
    if not isinstance(call, Call):
        return ""
    return "the sigmoid" if call.name == "sigmoid" else call.label


def _has_bias_inside(step: Step) -> bool:
    return any(isinstance(x, Call) and x.name == "augment" for x in walk(step.expression))


def _loss_reason(step: Step, usual: str) -> str:
    if "target" not in step.roles:
        return "Here the output itself is what is differentiated."
    penalised = is_op(step.expression, "add")
    return (
        usual.replace("target.", "target, and adds a penalty on large weights.")
        if penalised
        else usual
    )
