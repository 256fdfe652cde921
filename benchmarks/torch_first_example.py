"""The peer: a PyTorch script that prints the first example's gradients."""

import torch


def tensor(values):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


W1, b1 = tensor([[0.3, -0.1], [0.2, 0.4]]), tensor([0.0, 0.0])
W2, b2 = tensor([[0.5, -0.3]]), tensor([0.0])
y_hat = W2 @ torch.relu(W1 @ tensor([1.0, 2.0]) + b1) + b2
(0.5 * (y_hat - 1) ** 2).sum().backward()
print(W2.grad, b2.grad, W1.grad, b1.grad)
