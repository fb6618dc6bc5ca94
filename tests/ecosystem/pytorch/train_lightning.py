"""A Lightning script as users write it, for two ranks: `train_lightning.py DATA WORK`.

It trains for three epochs of ten steps. Then it resumes from the middle of an epoch, from an
epoch's last step, and from its end. Each rank logs its steps.
"""

import json
import sys
from pathlib import Path

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint

import exampled

FILES, WORK = sys.argv[1], Path(sys.argv[2])


class Model(lightning.LightningModule):
    def __init__(self, run):
        super().__init__()
        self.run, self.layer = run, torch.nn.Linear(2, 1)

    def train_dataloader(self):
        return exampled.open(FILES).batches(10, shuffle=True, rank="auto")

    def training_step(self, batch):
        with (WORK / f"{self.run}-{self.global_rank}.jsonl").open("a") as log:
            print(json.dumps({"epoch": self.current_epoch, "ids": batch["id"].tolist()}), file=log)
        return torch.nn.functional.mse_loss(self.layer(batch["x"])[:, 0], batch["y"])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.3)


def train(run, *callbacks, checkpoint=None):
    model = Model(run)
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=2,
        strategy="ddp",
        max_epochs=3,
        logger=False,
        enable_progress_bar=False,
        enable_checkpointing=bool(callbacks),
        callbacks=list(callbacks),
    )
    trainer.fit(model, ckpt_path=checkpoint)
    if trainer.is_global_zero:
        (WORK / f"{run}.json").write_text(json.dumps(model.layer.weight[0].tolist()))


if __name__ == "__main__":
    train(
        "whole",
        ModelCheckpoint(WORK, "{step}", save_top_k=-1, every_n_train_steps=5),
        ModelCheckpoint(WORK, "{epoch}", save_top_k=-1, every_n_epochs=1),
    )
    for name in "step=15", "step=10", "epoch=0":
        train(name, checkpoint=WORK / f"{name}.ckpt")
