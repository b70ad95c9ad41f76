# SPDX-License-Identifier: GPL-2.0-only
"""The command line of roce-lab."""

import argparse
import re
import signal
from collections.abc import Callable
from typing import NoReturn

from . import faults, host, kept, options, run, shell, toolchain
from .fabric import commands
from .report import LabError, UsageError, say
from .sim import command as sim

_EXAMPLES = """examples:
  roce-lab run -- ibv_devinfo
  roce-lab run --nic roce_nic,rxe --pcap out.pcap -- ./my-test.sh
  roce-lab up; roce-lab shell 0; roce-lab down
  roce-lab up --nodes 3 --fabric lossless; roce-lab switch show
  roce-lab up --explain; roce-lab fault 0 module out
  roce-lab exec -- gcc -o app app.c -libverbs"""
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not up to 64 letters, digits, '.' and '-'")
    return text


def _add_name_to(parser: options.Parser) -> None:
    parser.add_argument("--name", type=_name, default="default",
                        help="tells apart labs that are up at once")


def _parser() -> options.Parser:
    parser = options.Parser(prog="roce-lab", epilog=_EXAMPLES, allow_abbrev=False,
                            description="Boot guests with RoCE NICs, and run commands in them.",
                            formatter_class=argparse.RawDescriptionHelpFormatter)
    actions = parser.add_subparsers(dest="action", required=True, prog="roce-lab")

    def action(name: str, usage: str, summary: str) -> options.Parser:
        return actions.add_parser(name, usage=f"%(prog)s {usage}", help=summary,
                                  description=summary, allow_abbrev=False)

    once = action("run", "[options] -- COMMAND...", "boot, run COMMAND on every node, shut down")
    up = action("up", "[options]", "boot, and keep the lab running")
    enter = action("shell", "[--name NAME] N [-- COMMAND...]", "work on node N of a running lab")
    down = action("down", "[--name NAME]", "shut a running lab down")
    action("switch", "", "see and change a running lab's switches: show, set or clear")
    fault = action("fault", "[--name NAME] N WHAT...", "break the NIC of a running lab's node N")
    fault.epilog = faults.HELP
    fault.formatter_class = argparse.RawDescriptionHelpFormatter
    tree = action("exec", "[options] -- COMMAND...", "run COMMAND in the guests' tree, on the host")
    sim.add_to(action("sim", "[options] FILE", "run NICs and switches in virtual time"))
    for each in (once, up):
        options.add_to(each)
    for each in (up, enter, down, fault):
        _add_name_to(each)
    for each in (enter, fault):
        each.add_argument("node", type=options.whole(0, options.MAX_NODES - 1), metavar="N")
    fault.add_argument("what", nargs="+", metavar="WHAT")
    tree.add_argument("--tools", action="store_true", help="add tshark, scapy and the checkers")
    options.add_sets_to(tree)
    return parser


def _switch(argv: list[str]) -> int:
    """All but --name is for the command that guests have as roce-switch."""
    parser = options.Parser(prog=kept.SWITCH_PROGRAM, add_help=False, allow_abbrev=False)
    _add_name_to(parser)
    given, words = parser.parse_known_args(argv)
    try:
        commands.parse(kept.SWITCH_PROGRAM, words)
    except commands.Help as text:
        print(f"{text}\nWith several labs up, choose one by --name NAME.")
        return 0
    return kept.switch(given.name, words)


def _dispatch(argv: list[str]) -> int:
    if argv[:1] == ["switch"]:
        return _switch(argv[1:])
    split = argv.index("--") if "--" in argv else len(argv)
    command = argv[split + 1:]
    given, extra = _parser().parse_known_args(argv[:split])
    if extra and extra[0].startswith("-"):
        raise UsageError(f"unknown option {extra[0]!r} (see roce-lab {given.action} --help)")
    if given.action == "fault":
        return kept.fault(given.name, given.node, [*given.what, *extra, *command])
    if given.action == "sim":
        if extra or command:
            raise UsageError("sim takes one file and no command")
        return sim.main(given)
    if given.action in ("up", "down"):
        if extra or command:
            raise UsageError(f"{given.action} takes no command; use run or shell")
    elif extra or not (command or given.action == "shell"):
        raise UsageError(f"give the command after --, as in: roce-lab {given.action} "
                         f"{'0 ' * (given.action == 'shell')}-- uname -a")

    if given.action == "shell":
        return shell.shell(given.name, given.node, command)
    if given.action == "down":
        return kept.down(given.name)
    if given.action == "exec":
        host.require()
        toolchain.enter(command, given.tools, given.sets)
    wanted = options.from_arguments(given)
    host.require()
    return kept.up(wanted, given.name) if given.action == "up" else run.run(wanted, command)


def _stop(number: int, _frame: object) -> NoReturn:
    # A second signal must not cut the clean-up short.
    for each in _STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    raise SystemExit(128 + number)


def guarded(action: Callable[[], int]) -> int:
    """Return an action's status, with clean-up on a signal and one line for a failure."""
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    try:
        return action()
    except LabError as error:
        say(str(error))
        return error.status
    except OSError as error:
        say(str(error))
        return 1


def main(argv: list[str]) -> int:
    """Run roce-lab."""
    return guarded(lambda: _dispatch(argv))
