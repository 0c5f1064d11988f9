"""DDP on two ranks that pose as two hosts, against one process on the joined batch."""

import contextlib
import copy

import torch
import torch.distributed as dist
from ranks import RANK, SIZE, compare_training, pose_as_hosts, raises, run_tests
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, TensorDataset

import paceline.torch
from paceline.ring import world

pose_as_hosts("left", "right")
torch.manual_seed(0)
INPUTS, TARGETS = torch.randn(8, 16, 10), torch.randn(8, 16, 3)  # steps of joined batches


@contextlib.contextmanager
def group(backend):
    dist.init_process_group(backend)
    yield
    dist.destroy_process_group()


def network(seed):
    torch.manual_seed(seed)
    layers = nn.Linear(10, 300), nn.Tanh(), nn.Linear(300, 300), nn.Tanh(), nn.Linear(300, 3)
    model = nn.Sequential(*layers)
    model.register_buffer("mask", torch.rand(5) > 0.5)
    model.register_parameter("unused", nn.Parameter(torch.randn(2), requires_grad=False))
    return model


def weights(model):
    return nn.utils.parameters_to_vector(model.parameters()).detach().numpy()


def train(model, share=slice(None), workers=0):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    batches = TensorDataset(INPUTS[:, share], TARGETS[:, share])
    for inputs, targets in DataLoader(batches, batch_size=None, num_workers=workers):
        optimizer.zero_grad()
        nn.functional.mse_loss(model(inputs), targets).backward()
        optimizer.step()
    return weights(model)


def compare(hook=None, tolerance=1e-6, workers=0, **options):
    own = network(RANK)
    own.unused.requires_grad_(options.get("find_unused_parameters", False))
    model = DistributedDataParallel(own, bucket_cap_mb=0.01, **options)
    if hook is not None:
        paceline.torch.register_hook(model, **hook)
    together = train(model, slice(RANK, None, SIZE), workers)
    assert torch.equal(own.mask, network(0).mask)
    return compare_training(weights(network(0)), together, train(network(0)), tolerance)


def test_back_end():
    with group("paceline"):
        compare(workers=2)
        compare(find_unused_parameters=True, gradient_as_bucket_view=True)
        compare(static_graph=True)


def test_hook():
    with group("gloo"):
        compare(hook={})
        compare(hook={}, find_unused_parameters=True, gradient_as_bucket_view=True)


def test_bf16_wire():
    with group("paceline"):
        assert compare(hook={"bf16_wire": True}, tolerance=2e-3) > 1e-6


def test_hook_lets_the_backward_pass_go_on():
    """Rank 1 begins its backward pass only when rank 0 has reached its first layer."""
    with group("gloo"):
        own = network(0)
        model = DistributedDataParallel(own, bucket_cap_mb=0.01)
        paceline.torch.register_hook(model)
        train(model)  # DDP cuts its buckets after the first step
        alone = copy.deepcopy(own)
        model.zero_grad()
        alone.zero_grad()
        loss = model(INPUTS[0]).sum()
        if RANK == 0:
            own[0].weight.register_hook(lambda _: world().barrier())
        else:
            world().barrier()
        loss.backward()
        alone(INPUTS[0]).sum().backward()
        torch.testing.assert_close(own[2].weight.grad, alone[2].weight.grad)


def test_uneven_inputs():
    with group("paceline"):
        model = DistributedDataParallel(network(0))
        optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
        with model.join():
            for inputs in INPUTS[: 2 + RANK]:
                model(inputs).sum().backward()
                optimizer.step()
        everyones = world().allgather(weights(model))
        assert (everyones[0] == everyones[1]).all()


def test_mismatch_reaches_backward():
    with group("gloo"):
        model = DistributedDataParallel(network(0))
        paceline.torch.register_hook(model, bf16_wire=RANK == 1)
        with raises(RuntimeError, "the ranks disagree", "bf16 wire"):
            train(model)


def test_hook_needs_ddp():
    with raises(TypeError, "not a Sequential"):
        paceline.torch.register_hook(network(0))


run_tests(globals())
