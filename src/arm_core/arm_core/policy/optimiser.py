"""Adam and Muon for small networks."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

# A dead unit's moments decay into subnormal numbers, with which a processor is many times slower.
# So negligible ones are set to zero now and then.
NEGLIGIBLE = 1e-30
STEPS_BETWEEN_ZEROING = 100

MUON_MOMENTUM = 0.9
MUON_STEP_SIZE = 0.3  # the root mean square of a step, in learning rates: about that of Adam's
# Muon's published coefficients, of a polynomial that takes any singular value toward 1.
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
NEWTON_SCHULZ_STEPS = 4


class Adam(nn.Module):
    """torch's fused AdamW, without the compiler that `torch.optim.Adam` imports (1.3 s, 70 MB).

    It is a module, so its moments are saved with the `state_dict` of whatever owns it.
    """

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float = 0.0) -> None:
        super().__init__()
        self._weights = list(parameters)
        self._weight_decay = weight_decay
        self._first_moments = [torch.zeros_like(weight) for weight in self._weights]
        self._second_moments = [torch.zeros_like(weight) for weight in self._weights]
        self._steps = [weight.new_zeros(()) for weight in self._weights]
        for part, tensors in enumerate((self._first_moments, self._second_moments, self._steps)):
            for index, tensor in enumerate(tensors):
                self.register_buffer(f"state_{index}_{part}", tensor)

    def descend(self, loss: Tensor, learning_rate: float) -> None:
        """One step down the gradient of `loss`."""
        self.follow(torch.autograd.grad(loss, self._weights), learning_rate)

    def follow(self, gradients: Sequence[Tensor], learning_rate: float) -> None:
        """The same, given each weight's gradient."""
        with torch.no_grad():
            adam(
                self._weights,
                [gradient.contiguous() for gradient in gradients],
                self._first_moments,
                self._second_moments,
                [],
                self._steps,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=learning_rate,
                weight_decay=self._weight_decay,
                decoupled_weight_decay=True,
                eps=1e-8,
                maximize=False,
            )
        step = self._steps[0]
        if step.is_cpu and step.item() % STEPS_BETWEEN_ZEROING == 0:
            for moment in (*self._first_moments, *self._second_moments):
                moment.copy_(moment.hardshrink(NEGLIGIBLE))


class Muon(nn.Module):
    """Each matrix steps along its orthogonalised momentum, and the other weights follow Adam.

    A step costs more than Adam's and gains more. That pays where gradients are costly.
    """

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float = 0.0) -> None:
        super().__init__()
        weights = list(parameters)
        self._matrices = [weight for weight in weights if weight.ndim > 1]
        self._vectors = [weight for weight in weights if weight.ndim <= 1]
        self._weight_decay = weight_decay
        self.adam = Adam(self._vectors, weight_decay)
        self._momenta = [torch.zeros_like(matrix) for matrix in self._matrices]
        for index, momentum in enumerate(self._momenta):
            self.register_buffer(f"momentum_{index}", momentum)

    def descend(self, loss: Tensor, learning_rate: float) -> None:
        """One step down the gradient of `loss`."""
        gradients = torch.autograd.grad(loss, [*self._matrices, *self._vectors])
        count = len(self._matrices)
        self.adam.follow(gradients[count:], learning_rate)
        with torch.no_grad():
            parts = zip(self._matrices, self._momenta, gradients[:count], strict=True)
            for matrix, momentum, gradient in parts:
                momentum.copy_(momentum.lerp(gradient, 1 - MUON_MOMENTUM).hardshrink(NEGLIGIBLE))
                direction = orthogonalise(gradient.lerp(momentum, MUON_MOMENTUM).flatten(1))
                step_size = learning_rate * MUON_STEP_SIZE * max(direction.shape) ** 0.5
                matrix.mul_(1 - learning_rate * self._weight_decay)
                matrix.sub_(direction.reshape(matrix.shape), alpha=step_size)


def orthogonalise(matrix: Tensor) -> Tensor:
    """With the same singular vectors, and singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=linear)
    return matrix
