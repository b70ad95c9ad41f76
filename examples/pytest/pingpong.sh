#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# pingpong.sh [SERVER]: stands for the project's own program. Guests see it in the shared folder.
exec ibv_rc_pingpong --ib-dev "$ROCE_DEV" --gid-idx "$ROCE_GID" --iters 100 --chk "$@"
