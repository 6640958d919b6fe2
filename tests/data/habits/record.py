"""Records the snapshots beside this file: small jobs whose steps, categories and leaks are known.

Needs PyTorch with CUDA. `python record.py NAME` writes NAME.pickle.gz, and without a name it records all.
"""

import collections
import gzip
import io
import os
import pickle
import queue
import subprocess
import sys
import threading

import torch
from torch import nn

JOBS = {}


def job(annotations=True):
    def register(function):
        JOBS[function.__name__.replace("_", "-")] = function, annotations
        return function

    return register


def start():
    torch.cuda.memory._record_memory_history(stacks="python")


def network():
    """2,110,692 bytes of parameters."""
    return nn.Sequential(nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 500), nn.ReLU(), nn.Linear(500, 17))


def batch(rows=96):
    return torch.randn(rows, 512, device="cuda")


def train(model, optimizer, steps, micro_batches=1, set_to_none=True):
    for _ in range(steps):
        optimizer.zero_grad(set_to_none=set_to_none)
        for _ in range(micro_batches):
            model(batch()).sum().backward()
        optimizer.step()


def trainer():
    start()
    model = network().cuda()
    return model, torch.optim.Adam(model.parameters())


def started_late(set_to_none):
    model = network().cuda()
    optimizer = torch.optim.Adam(model.parameters())
    train(model, optimizer, 1)
    start()
    train(model, optimizer, 3, set_to_none=set_to_none)
    return model, optimizer


@job()
def late():
    return started_late(True)


@job()
def late_in_place():
    return started_late(False)


@job()
def late_average():
    average = network().cuda()
    return average, started_late(True)


def move(model):
    for parameter in model.parameters():
        parameter.data = parameter.data.to("cuda")
    return model


@job()
def loader():
    start()
    model = move(network())
    optimizer = torch.optim.Adam(model.parameters())
    train(model, optimizer, 3)
    return model, optimizer


@job()
@torch.no_grad()
def loader_inference():
    start()
    model = move(network())
    for _ in range(4):
        rows = batch()
        model(rows)
    return model


@job()
def checkpoint_kept():
    saved = io.BytesIO()
    torch.save(network().state_dict(), saved)
    saved.seek(0)
    model, optimizer = trainer()
    checkpoint = torch.load(saved, map_location="cuda")
    model.load_state_dict(checkpoint)
    train(model, optimizer, 3)
    return model, optimizer, checkpoint


@job(annotations=False)
def accumulation():
    model, optimizer = trainer()
    train(model, optimizer, 4, micro_batches=3)


@job(annotations=False)
def accumulation_by_hand():
    model, _ = trainer()
    for _ in range(4):
        model.zero_grad()
        for _ in range(3):
            model(batch()).sum().backward()
        for parameter in model.parameters():
            parameter.data.add_(parameter.grad, alpha=-0.1)


@job(annotations=False)
def prefetch():
    model, optimizer = trainer()
    wanted, ready = queue.Queue(), queue.Queue()

    def fetch():
        while wanted.get():
            ready.put(batch(40))

    def wait_for_batch(_):
        wanted.put(True)
        ready.get()

    threading.Thread(target=fetch, daemon=True).start()
    model[2].weight.register_hook(wait_for_batch)
    train(model, optimizer, 4)
    return model, optimizer


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.project = nn.Linear(64, 64)
        self.past = torch.zeros(0, 64, device="cuda")

    def forward(self, token):
        self.past = torch.cat([self.past, self.project(token)])
        return (token @ self.past.T).softmax(-1) @ self.past


@job()
@torch.no_grad()
def decode():
    start()
    model = nn.Sequential(Attention(), Attention(), Attention()).cuda()
    for _ in range(2):
        token = torch.zeros(1, 64, device="cuda")
        for layer in model:
            layer.past = layer.past[:0]
        for _ in range(10):
            logits = model(token)
            token = logits.tanh()
    return model


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.head = network(), nn.Linear(17, 256)

    def forward(self, rows):
        features = self.body(rows)
        return self.head(features)


@job()
@torch.no_grad()
def leak_outputs():
    start()
    model, rows = Classifier().cuda(), batch()
    return model, [model(rows) for _ in range(6)]


@job()
def leak_sometimes():
    model, optimizer = trainer()
    samples = []
    for _ in range(5):
        train(model, optimizer, 3)
        samples.append(torch.zeros(300_000, dtype=torch.uint8, device="cuda"))
    return model, samples


def remember(history, steps, clear_at=None):
    model, optimizer = trainer()
    for _ in range(steps):
        if len(history) == clear_at:
            history.clear()
        history.append(torch.zeros(1000, device="cuda"))
        train(model, optimizer, 1)
    return model, history


@job()
def long_queue():
    return remember(collections.deque(maxlen=8), 10)


@job()
def cleared_list():
    return remember([], 15, clear_at=8)


def record(name):
    function, annotations = JOBS[name]
    held = function()
    snapshot = torch.cuda.memory._snapshot()
    del held
    if not annotations:
        del snapshot["external_annotations"]  # as in PyTorch 2.4 and older
    blocks = [block for segment in snapshot["segments"] for block in segment["blocks"]]
    for holder in snapshot["segments"] + blocks + snapshot["device_traces"][0]:
        for frame in holder["frames"]:
            path = frame["filename"].replace(sys.prefix, "/srv/train/.venv")
            frame["filename"] = path.replace(os.path.abspath(__file__), "/srv/train/train.py")
    with gzip.GzipFile(os.path.join(os.path.dirname(__file__), name + ".pickle.gz"), "wb", mtime=0) as file:
        pickle.dump(snapshot, file)


if len(sys.argv) > 1:
    record(sys.argv[1])
else:
    for each in JOBS:
        subprocess.run([sys.executable, __file__, each], check=True)
