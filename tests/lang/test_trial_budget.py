"""The steps for trying open tensors are shared out, so that one costly loop does not hide the code after it."""

from tests.support import check

PROGRAM = """
import torch, other
def use(x): return torch.as_tensor(x).flatten(1).unsqueeze(1).float()
for n in range(12): use(other.batch(n)); print(n)
torch.nn.Conv1d(5, 4, 1)(use(other.last))
"""


def test_a_function_is_tried_again_where_it_is_called_from_another_line(monkeypatch):
    monkeypatch.setattr("tensorcli.values.trials.MAX_STEPS", 1200)
    monkeypatch.setattr("tensorcli.values.trials.CHEAP_STEPS", 300)
    assert check(PROGRAM)["status"] == "error"
