"""The torch.distributed back end "paceline"."""

from collections.abc import Callable
from typing import Any, NoReturn

import torch
import torch.distributed as dist
from torch import Tensor

from paceline.ring import Op, Request, Ring, world
from paceline.torch._launch import checked_world
from paceline.torch._staging import Stage
from paceline.torch._work import Courier, Work

_NAME = "paceline"
_OPS: dict[str, Op] = {"SUM": "sum", "AVG": "mean", "MIN": "min", "MAX": "max"}


def _lacks(what: str) -> NoReturn:
    raise NotImplementedError(
        f'the back end "{_NAME}" has no {what}; use a group from new_group(backend="gloo") for it'
    )


def _unsupported(what: str) -> Callable[..., NoReturn]:
    return lambda *arguments, **options: _lacks(what)


def _op_of(options: Any, tensor: Tensor) -> Op:
    """`options` may also be the operation itself, or None for a sum."""
    op = getattr(options, "reduceOp", options)
    name = "SUM" if op is None else getattr(op, "op", op).name
    if name not in _OPS:
        _lacks(f"ReduceOp.{name}")
    if name == "AVG" and tensor.dtype == torch.bool:
        raise TypeError("torch.bool has no average; convert the tensor first")
    return _OPS[name]


def _only(tensors: list[Any] | Tensor) -> Any:
    if isinstance(tensors, Tensor):
        return tensors
    if len(tensors) != 1:
        _lacks(f"call on {len(tensors)} tensors at once")
    return tensors[0]


class Group(dist.ProcessGroup):
    """PyTorch calls these methods by name, from Python and from C++."""

    def __init__(self, ring: Ring) -> None:
        super().__init__(ring.rank, ring.size)
        self._ring = ring
        self._courier = Courier()
        self._name = self._description = ""

    def allreduce(self, tensors: list[Tensor] | Tensor, opts: Any = None) -> Work:
        tensor = _only(tensors)
        stage, op = Stage([tensor], reducing=True), _op_of(opts, tensor)
        request = self._ring.start_allreduce(stage.load(), op, out=stage.array)
        return self._work(request, stage, [tensor])

    def broadcast(self, tensors: list[Tensor], opts: Any = None) -> Work:
        stage, root = Stage([_only(tensors)]), opts.rootRank if opts else 0
        sends = root == self._ring.rank
        array = stage.load() if sends else stage.array
        request = self._ring.start_broadcast(array, root, out=array)
        return self._work(request, None if sends else stage, tensors)

    def allgather(
        self, outputs: list[list[Tensor]], inputs: list[Tensor], opts: Any = None
    ) -> Work:
        wholes, part = _only(outputs), _only(inputs)
        self._check_whole(wholes, part)
        stage, source = Stage(wholes), Stage([part]).load()
        out = stage.array.reshape(self._ring.size, source.size)
        return self._work(self._ring.start_allgather(source, out=out), stage, wholes)

    def reduce_scatter(
        self, outputs: list[Tensor], inputs: list[list[Tensor]], opts: Any = None
    ) -> Work:
        part, wholes = _only(outputs), _only(inputs)
        self._check_whole(wholes, part)
        stage, op = Stage([part], reducing=True), _op_of(opts, part)
        source = Stage(wholes, reducing=True).load().reshape(self._ring.size, part.numel())
        return self._work(
            self._ring.start_reduce_scatter(source, op, out=stage.array), stage, outputs
        )

    def all_gather_single(self, output: Tensor, input: Tensor, opts: Any = None) -> Work:
        return self.allgather([[output]], [input], opts)

    def reduce_scatter_single(self, output: Tensor, input: Tensor, opts: Any = None) -> Work:
        return self.reduce_scatter([output], [[input]], opts)

    # Their names in older releases of PyTorch.
    _allgather_base, _reduce_scatter_base = all_gather_single, reduce_scatter_single

    def barrier(self, opts: Any = None) -> Work:
        return self._work(self._ring.start_barrier(), None, [])

    # The ring has no calls with one receiver, so the next three use those that reach every rank.

    def reduce(self, tensors: list[Tensor], opts: Any) -> Work:
        is_root = opts.rootRank == self._ring.rank
        return self.allreduce(tensors if is_root else [_only(tensors).clone()], opts)

    def gather(self, outputs: list[list[Tensor]], inputs: list[Tensor], opts: Any) -> Work:
        is_root = opts.rootRank == self._ring.rank
        return self.allgather(outputs if is_root else [[self._scratch(_only(inputs))]], inputs)

    def scatter(self, outputs: list[Tensor], inputs: list[list[Tensor]], opts: Any) -> Work:
        part = _only(outputs)
        wholes = _only(inputs) if opts.rootRank == self._ring.rank else [self._scratch(part)]
        self._check_whole(wholes, part)
        stage, array = Stage([part]), Stage(wholes).load()

        def store() -> None:
            stage.array[:] = array.reshape(self._ring.size, stage.array.size)[self._ring.rank]
            stage.store()

        request = self._ring.start_broadcast(array, opts.rootRank, out=array)
        return Work(self._courier, request, store, outputs)

    send = _unsupported("send")
    recv = recv_anysource = _unsupported("recv")
    alltoall = _unsupported("all_to_all")
    alltoall_base = all_to_all_single = _unsupported("all_to_all_single")
    allreduce_coalesced = _unsupported("all_reduce_coalesced")
    allgather_coalesced = _unsupported("all_gather_coalesced")
    allgather_into_tensor_coalesced = all_gather_single_coalesced = allgather_coalesced
    reduce_scatter_tensor_coalesced = _unsupported("reduce_scatter_coalesced")
    reduce_scatter_single_coalesced = reduce_scatter_tensor_coalesced
    gather_single = _unsupported("gather_single")
    _start_coalescing = _unsupported("coalescing of calls")

    def shutdown(self) -> None:
        self._ring.close()
        self._courier.stop()

    def getBackendName(self) -> str:
        return _NAME

    # The base class keeps these two in a C++ back end, which this group does not have.

    def getGroupName(self) -> str:
        return self._name

    def setGroupName(self, name: str) -> None:
        self._name = name

    def getGroupDesc(self) -> str:
        return self._description

    def setGroupDesc(self, description: str) -> None:
        self._description = description

    def _work(self, request: Request[object], stage: Stage | None, value: list[Tensor]) -> Work:
        return Work(self._courier, request, stage.store if stage else None, value)

    def _scratch(self, part: Tensor) -> Tensor:
        return torch.empty(self._ring.size * part.numel(), dtype=part.dtype, device="cpu")

    def _check_whole(self, wholes: list[Tensor], part: Tensor) -> None:
        count, size = sum(tensor.numel() for tensor in wholes), self._ring.size
        if count != size * part.numel():
            raise ValueError(
                f"{size} ranks with {part.numel()} elements each make {size * part.numel()}, not "
                f"{count}; Paceline needs the same number from every rank"
            )
        if wholes[0].dtype != part.dtype:
            raise TypeError(f"the tensors' types differ: {wholes[0].dtype} and {part.dtype}")


def _create(group: Any, options: object) -> Group:
    if ranks := group.global_ranks_in_group:
        return Group(_subset(ranks))
    everyone = checked_world(group.group_rank, group.group_size)
    return Group(everyone.subset(range(everyone.size)))


def _subset(ranks: list[int]) -> Ring:
    """Only members get here, and opening the ring of all ranks would need the others too."""
    if dist.get_backend() == _NAME:
        return world().subset(ranks)
    if len(ranks) != dist.get_world_size():
        raise NotImplementedError(
            f'a "{_NAME}" group of only some ranks needs init_process_group("{_NAME}")'
        )
    return checked_world(dist.get_rank(), dist.get_world_size()).subset(ranks)


def register() -> None:
    devices = ["cpu", "cuda", "xpu", "mps"]
    dist.Backend.register_backend(_NAME, _create, extended_api=True, devices=devices)
