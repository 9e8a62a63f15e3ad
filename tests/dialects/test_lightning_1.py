"""Programs for Lightning 1 are followed to their errors, and are never `ok`."""

import pytest

from tests.support import check, findings

PROGRAM = """
import argparse, torch, pytorch_lightning as pl
class Data(pl.LightningDataModule):
    def __init__(self, width: int = 4):
        super().__init__()
        self.width = width
    def train_dataloader(self):
        return torch.utils.data.DataLoader(torch.ones(8, self.width), batch_size=4)
class Net(pl.LightningModule):
    def __init__(self, width):
        super().__init__()
        self.layer = torch.nn.Linear(width, 1)
    def training_step(self, batch, batch_idx{more}):
        return self.layer(batch).mean()
    def configure_optimizers(self):
        return [torch.optim.SGD(self.parameters(), lr=0.1) for _ in range({optimizers})]
parser = Data.add_argparse_args(pl.Trainer.add_argparse_args(argparse.ArgumentParser()))
args = parser.parse_args(["--max_epochs", "1"])
{trainer}.fit(Net({width}), datamodule=Data.from_argparse_args(args))
"""


@pytest.mark.parametrize("trainer", ["pl.Trainer(gpus=0, max_epochs=1)", "pl.Trainer.from_argparse_args(args)"])
@pytest.mark.parametrize(("width", "errors"), [(4, []), (5, [("features", 13)])])
def test_the_steps_are_checked(trainer, width, errors):
    report = check(PROGRAM.format(trainer=trainer, width=width, more="", optimizers=1))
    assert findings(report) == errors
    assert report["status"] != "ok"


def test_a_step_for_each_optimizer_is_no_error():
    program = PROGRAM.format(trainer="pl.Trainer(max_epochs=1)", width=4, more=", optimizer_idx", optimizers=2)
    assert check(program)["status"] == "incomplete"


def test_no_limit_of_steps_is_no_fault():
    program = PROGRAM.format(trainer="pl.Trainer(max_steps=None)", width=5, more="", optimizers=1)
    assert findings(check(program)) == [("features", 13)]
