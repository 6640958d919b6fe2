"""Writes the model files in this folder, which come from PyTorch 2.10.

It needs two CUDA devices, so the tests use the files and never run it.
"""

import collections
import warnings

import torch
from torch import nn
from torch.testing._internal.two_tensor import TwoTensor

DTYPES = """float64 float32 float16 bfloat16 int64 int32 int16 int8 uint8 uint16 uint32 uint64 bool complex32
complex64 complex128 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu float4_e2m1fn_x2
bits8 bits16 bits1x8 bits2x4 bits4x2""".split()


class Tagged(torch.Tensor):
    pass


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(10, 4)
        self.layers = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4))
        self.head = nn.Linear(4, 10, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        hidden = self.layers(self.embed(tokens))
        return self.head(torch.relu(hidden) * 2)


class Scaled(nn.Module):
    """Tracing turns `scale`, which is no parameter or buffer, into a constant."""

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(4, 4)
        self.scale = torch.ones(3, 4)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.linear(rows) * self.scale


class Typed(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(4, 4, device="cuda:0"))
        self.tied = self.weight
        self.sizes = [1, 2, 3]
        self.masks = [torch.ones(2, dtype=torch.bool), torch.ones(3, dtype=torch.bool)]
        self.table = {"é</script>": torch.ones(5, dtype=torch.float16)}

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        hidden = rows @ self.weight  # größer als </script><b>
        return torch.relu(hidden) + self.sizes[0]


def checkpoints() -> dict[str, object]:
    base = torch.ones(6, 4)
    cycle: list[object] = [torch.ones(3)]
    cycle.append(cycle)
    net = Net()
    net.layers.__dict__["owner"] = net
    tagged = torch.ones(7).as_subclass(Tagged)
    tagged.extra = torch.ones(2, dtype=torch.int16)
    noted = nn.Parameter(torch.ones(9))
    noted.note = torch.ones(1, dtype=torch.int8)
    scales, zeros = torch.ones(6, dtype=torch.float64), torch.zeros(6, dtype=torch.int64)
    return {
        "dtypes": {name: torch.empty(3, 5, dtype=getattr(torch, name)) for name in DTYPES},
        "module": net,
        "views": {"base": base, "again": base, "row": base[1], "turned": base.t(),
                  "wide": base[0].expand(9, 4), "slice": torch.ones(100)[:2], "scalar": torch.tensor(1),
                  "empty": torch.ones(0, 3), 7: cycle},
        "devices": collections.OrderedDict(
            host=torch.ones(2), first=torch.ones(3, device="cuda:0"),
            second=torch.ones(4, device="cuda:1").half(),
            meta=torch.ones(1000, 1000, device="meta"), twin=torch.ones(1000, 1000, device="meta")),
        "sparse": {"coo": torch.eye(4).to_sparse(), "csr": torch.eye(4).double().to_sparse_csr(),
                   "bsc": torch.eye(4).to_sparse_bsc((2, 2))},
        "quantized": {
            "tensor": torch.quantize_per_tensor(base, 0.1, 0, torch.qint8),
            "channel": torch.quantize_per_channel(base, scales, zeros, 0, torch.quint8),
            "wide": torch.quantize_per_tensor(base, 0.1, 0, torch.qint32),
            "nibbles": torch.quantize_per_tensor(base, 0.1, 0, torch.quint4x2)},
        "subclasses": {"tagged": tagged, "noted": noted,
                       "two": TwoTensor(torch.ones(5), torch.ones(5)),
                       "nested": torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]),
                       "jagged": torch.nested.nested_tensor([torch.ones(2), torch.ones(4)],
                                                            layout=torch.jagged),
                       "storage": torch.ones(11).untyped_storage(), "set": {1, 2}},
    }


def main() -> None:
    warnings.simplefilter("ignore")
    for name, content in checkpoints().items():
        torch.save(content, f"{name}.pt")
    torch.save(Net().state_dict(), "protocol5.pt", pickle_protocol=5)
    torch.save(Typed(), "legacy.pt", _use_new_zipfile_serialization=False)
    torch.jit.save(torch.jit.trace(Scaled(), torch.ones(3, 4)), "traced.pt")
    extras = {"notes.txt": "first\n\x1b[2Jsecond", "large.bin": "x" * 20000}
    torch.jit.save(torch.jit.script(Typed()), "scripted.pt", extras)
    torch.serialization.set_crc32_options(False)
    torch.save(torch.ones(3), "no-checksums.pt")


main()
