# SPDX-License-Identifier: GPL-2.0-only
"""Sums vectors across all MPI ranks, and checks every element of every sum on every rank."""

from array import array

from mpi4py import MPI

# From what fits in a work request to what UCX moves by rendezvous.
LENGTHS = (1, 100, 10_000, 250_000)


def ramp(step, length):
    """Return step, 2 * step and so on: no two elements are alike, so a misplaced one shows."""
    return array("q", range(step, step * (length + 1), step))


def main():
    world = MPI.COMM_WORLD
    for length in LENGTHS:
        steps = [length + 1_000_003 * rank for rank in range(world.size)]
        total = array("q", [0]) * length
        world.Allreduce(ramp(steps[world.rank], length), total, MPI.SUM)
        if total != ramp(sum(steps), length):
            print(f"rank {world.rank}: the sum of {length} elements is wrong", flush=True)
            world.Abort(1)
    print(f"rank {world.rank} of {world.size} on {MPI.Get_processor_name()}: "
          f"{sum(LENGTHS)} sums are right")


if __name__ == "__main__":
    main()
