"""Records the jobs in this folder, four ranks each, with PyTorch and a CUDA device.

The ranks run one after another, so their clocks are as far apart as badly skewed ones.
"""

import gzip
import pickle
import random
import time
from pathlib import Path

import torch
from torch import nn

MIB = 1 << 20
JOBS = ["varying", "varying-keep", "varying-leak", "longer", "spike", "oom", "together", "leak"]


def batch_length(job, rank, step, lengths):
    if job.startswith("varying"):
        return lengths.randint(1000, 16000)
    if job == "oom" and (rank, step) == (3, 7):
        return 4000000
    longer = job == "longer" and step >= 5 or job == "spike" and step == 5
    return 16000 if longer and rank == 1 else 4000


def bytes_kept(job, rank, step):
    if job == "varying-keep" and step == (4 if rank == 1 else 7) or job == "together" and step == 5:
        return 400 * MIB
    return 40 * MIB if job == "varying-leak" or job == "leak" and rank == 3 else 0


def remember(kept, size):
    kept.append(torch.empty(size, dtype=torch.uint8, device="cuda"))


def train(job, rank):
    lengths, kept = random.Random(f"{job}{rank}"), []
    torch.cuda.memory._record_memory_history(stacks="python")
    model = nn.Sequential(nn.Linear(1024, 4096, bias=False), nn.GELU(), nn.Linear(4096, 1024, bias=False))
    optimizer = torch.optim.SGD(model.cuda().parameters(), lr=0.1)
    try:
        for step in range(10):
            remember(kept, bytes_kept(job, rank, step))
            output = model(torch.empty(batch_length(job, rank, step, lengths), 1024, device="cuda"))
            output.sum().backward()
            optimizer.step()
            optimizer.zero_grad()
            time.sleep(0.04)
    except torch.OutOfMemoryError:
        pass
    snapshot = torch.cuda.memory._snapshot()
    torch.cuda.memory._record_memory_history(None)
    return snapshot


def main():
    torch.backends.cudnn.enabled = False
    train("warm-up", 0)
    for job in JOBS:
        Path(job).mkdir(exist_ok=True)
        for rank in range(4):
            torch._C._cuda_clearCublasWorkspaces()
            torch.cuda.empty_cache()
            packed = gzip.compress(pickle.dumps(train(job, rank)), mtime=0)
            Path(job, f"rank{rank}.pickle.gz").write_bytes(packed)


if __name__ == "__main__":
    main()
