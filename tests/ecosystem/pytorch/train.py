"""A training script as users write it, for torchrun: `train.py DATA WORK STEPS`.

It goes on from WORK/checkpoint if there is one, stops after so many steps, and logs each of them.
"""

import json
import sys
from pathlib import Path

import torch
import torch.distributed as dist

import exampled

EPOCHS, RECORDS_IN_A_STEP = 2, 32
SPEC = {
    "id": exampled.FixedLenFeature([], "int64"),
    "x": exampled.FixedLenFeature([2], "float32"),
    "y": exampled.FixedLenFeature([1], "float32"),
}


def steps(loader):
    for epoch in range(loader.epoch, EPOCHS):
        loader.set_epoch(epoch)
        yield from loader


def train(files, work, most_steps):
    rank, ranks = dist.get_rank(), dist.get_world_size()
    loader = exampled.open(files, SPEC).batches(
        RECORDS_IN_A_STEP // ranks,
        shuffle=True,
        seed=5,
        rank="auto",
        map=lambda batch, _: batch.to("cpu"),
    )
    torch.manual_seed(0)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 1))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
    if (work / "checkpoint").exists():
        checkpoint = torch.load(work / "checkpoint")
        model.load_state_dict(checkpoint["model"])
        loader.load_state_dict(checkpoint["loader"])

    with (work / f"rank-{rank}.jsonl").open("a") as log:
        for step, batch in enumerate(steps(loader), 1):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(model(batch["x"]), batch["y"]).backward()
            optimizer.step()
            print(json.dumps({"epoch": loader.epoch, "ids": batch["id"].tolist()}), file=log)
            if step == most_steps:
                break
    if rank == 0:
        checkpoint = {"model": model.state_dict(), "loader": loader.state_dict()}
        torch.save(checkpoint, work / "checkpoint")
        print(json.dumps(model.module.weight[0].tolist()))


if __name__ == "__main__":
    dist.init_process_group("gloo")
    train(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
    dist.destroy_process_group()
