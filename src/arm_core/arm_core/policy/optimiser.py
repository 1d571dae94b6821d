"""Adam for small networks."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

# A dead unit's moments decay into subnormal numbers, with which a processor is many times slower.
NEGLIGIBLE, TIDY_EVERY = 1e-30, 100


class Adam(nn.Module):
    """torch's fused Adam, without the compiler that `torch.optim.Adam` imports (1.3 s, 70 MB).

    It is a module, so its moments are saved with the `state_dict` of whatever owns it.
    """

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float = 0.0) -> None:
        super().__init__()
        self._weights, self._weight_decay = list(parameters), weight_decay
        self._state: list[list[Tensor]] = [[], [], []]
        for index, weight in enumerate(self._weights):
            for kind, shape in enumerate((weight.shape, weight.shape, ())):
                self._state[kind].append(weight.new_zeros(shape))
                self.register_buffer(f"state_{index}_{kind}", self._state[kind][-1])

    def descend(self, loss: Tensor, learning_rate: float) -> None:
        gradients = list(torch.autograd.grad(loss, self._weights))
        first_moments, second_moments, steps = self._state
        with torch.no_grad():
            adam(
                self._weights,
                [gradient.contiguous() for gradient in gradients],
                first_moments,
                second_moments,
                [],
                steps,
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
        if steps[0].is_cpu and steps[0].item() % TIDY_EVERY == 0:
            for moment in (*first_moments, *second_moments):
                moment.copy_(moment.hardshrink(NEGLIGIBLE))
