"""Adam for small networks."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

# A dead unit's moments decay into subnormal numbers, with which a processor is many times slower.
# So negligible ones are set to zero now and then.
NEGLIGIBLE = 1e-30
STEPS_BETWEEN_ZEROING = 100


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
        gradients = torch.autograd.grad(loss, self._weights)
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
