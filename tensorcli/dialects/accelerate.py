"""Accelerate, as one process on one device."""

from __future__ import annotations

from tensorcli.binding.rows import Member, Property, Routine
from tensorcli.binding.settings import no_effect, quiet_block
from tensorcli.dialects.torch.nn.weights import op
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torch.training.environment import logger, set_seed
from tensorcli.dialects.torch.training.precision import Autocast
from tensorcli.lang.protocols import call, get_attribute
from tensorcli.lang.stdlib import module
from tensorcli.values import Object, Unknown, unsupported
from tensorcli.values.arguments import harmless

__all__ = ["POLICY"]


class Accelerator(Object):
    """`prepare` gives back what it gets, and `gather` has one process to gather from."""

    is_main_process = is_local_main_process = is_last_process = True
    process_index = local_process_index = 0
    num_processes = 1
    device = property(lambda self: op("device")("cpu"))
    state = trackers = property(lambda self: logger())
    wait_for_everyone = init_trackers = log = end_training = save_state = register_for_checkpointing = no_effect
    accumulate = no_sync = main_process_first = local_main_process_first = quiet_block

    @harmless("* cpu log_with project_dir project_config kwargs_handlers device_placement split_batches")
    def __init__(self, *, mixed_precision: object = None, gradient_accumulation_steps: object = 1) -> None:
        self.mixed_precision = mixed_precision or "no"
        self.gradient_accumulation_steps = gradient_accumulation_steps
        self.sync_gradients = gradient_accumulation_steps == 1 or Unknown("it depends on the step", bool)

    @harmless("* device_placement")
    def prepare(self, *args: object) -> object:
        for part in args if self.mixed_precision != "no" else ():
            if hasattr(part, "_layer_call"):  # a module, whose forward the library wraps
                part.forward = Autocast()(get_attribute(part, "forward"))  # type: ignore[attr-defined]
        return args[0] if len(args) == 1 else args

    @harmless("* keep_fp32_wrapper keep_torch_compile")
    def unwrap_model(self, model: object) -> object:
        return model

    def autocast(self) -> Autocast:
        return Autocast(enabled=self.mixed_precision != "no")

    def backward(self, loss: object, **options: object) -> None:
        call(get_attribute(loss, "backward"), **options)

    def clip_grad_norm_(self, parameters: object, max_norm: object, norm_type: object = 2) -> object:
        return op("nn.utils.clip_grad_norm_")(parameters, max_norm, norm_type)

    def gather(self, tensor: object) -> object:
        if getattr(tensor, "shape", None) == ():
            unsupported("a single number is gathered as a vector only if there are several processes")
        return tensor

    def gather_for_metrics(self, input_data: object) -> object:
        return self.gather(input_data)

    @harmless("reduction scale")
    def reduce(self, tensor: object) -> object:
        return tensor

    @harmless("dim pad_index pad_first")
    def pad_across_processes(self, tensor: object) -> object:
        return tensor

    def get_state_dict(self, model: object) -> object:
        return call(get_attribute(model, "state_dict"))

    def save(self, obj: object, f: object) -> None:
        op("save")(obj, f)

    def print(self, /, *args: object, **kwargs: object) -> None:
        call(get_attribute(module("builtins"), "print"), *args, **kwargs)


ROWS = [
    Member("Accelerator", Accelerator),
    Routine("utils.set_seed", set_seed, "seed, device_specific: _ = False, deterministic: _ = False"),
    Property("logging utils.ProjectConfiguration DistributedDataParallelKwargs", logger),
]
