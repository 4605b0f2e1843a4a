"""The command line. Each command is a module with a `command` that returns the exit code."""

from __future__ import annotations

import contextlib
import gc
import importlib
import io
import os
import signal
import sys
import threading
from collections.abc import Sequence
from types import ModuleType

import click

from tlaconform._version import __version__
from tlaconform.errors import TlaconformError, advice_for
from tlaconform.garbage import collector_paused

# The summaries stand here so that `--help` imports no command.
_COMMANDS = {
    "check": ("check", "Compare Python code with what TLC makes of a spec."),
    "trace": ("trace", "Record what TLC makes of a spec, without Python code."),
    "replay": ("replay", "Compare Python code with recorded traces, without Java."),
    "validate": ("validate", "Decide whether the spec allows a logged run of the code."),
    "init": ("init", "Start a project from a spec or from an example."),
    "stubs": ("stubs", "Write or update typed Python stubs for a spec."),
    "diff": ("diff", "Say what a revision of a module changed."),
    "regress": ("regress", "Check every suite against the changes since a git revision."),
    "mutate": ("mutate", "Find changes to the spec that the suites fail to notice."),
    "parse": ("parse", "Check the syntax of modules, and list their definitions."),
    "import": ("import_page", "Build a module from a saved definition page."),
    "lock": ("lock", "Record a module's definitions, or compare it with the record."),
    "doctor": ("doctor", "Show the Python, Java and TLC in use, and try them."),
    "install-tlc": ("install_tlc", "Fetch a newer TLC, and the CommunityModules."),
}
ERROR, INTERRUPTED = 2, 130


def _be_verbose(ctx: click.Context, param: click.Parameter, wanted: bool) -> None:
    if wanted:
        from tlaconform.report.verbose import verbose

        ctx.obj.enter_context(verbose())


_VERBOSE = click.Option(
    ["--verbose"],
    is_flag=True,
    expose_value=False,
    callback=_be_verbose,
    help="Print the whole report, and say on standard error what is being done.",
)


def _imported(name: str) -> ModuleType:
    """A command's module. What its import makes is no garbage, and stays until the process ends.

    So the collector is kept from it, also as Python exits, which saves a tenth of a tiny check.
    """
    if name not in sys.modules:
        with collector_paused():
            importlib.import_module(name)
            gc.freeze()
    return sys.modules[name]


class _Commands(click.Group):
    """Imports a command only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = _imported(f"{__name__}.{_COMMANDS[cmd_name][0]}").command
        if _VERBOSE not in command.params:
            command.params.append(_VERBOSE)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        params = command.params if command else []
        options = (each for param in params for each in (*param.opts, *param.secondary_opts))
        ctx.obj.enter_context(advice_for(options))
        return name, command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])


@click.group(
    cls=_Commands, params=[_VERBOSE], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, message="tlaconform %(version)s")
def _group() -> None:
    """Check that Python code does what its TLA+ spec says.

    The exit code is 0 for agreement, 1 for a disagreement, and 2 if something could not run.
    """


def main(args: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    with contextlib.ExitStack() as stack:  # it lasts until the error is printed
        if threading.current_thread() is threading.main_thread():
            # As on Ctrl-C, the reports are then written and no process is left.
            earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, earlier or signal.SIG_DFL)
        return _run(args, stack)


def _run(args: Sequence[str] | None, stack: contextlib.ExitStack) -> int:
    try:
        return int(_group.main(args, prog_name="tlaconform", standalone_mode=False, obj=stack) or 0)
    except click.ClickException as error:
        error.show()
    except click.Abort:
        click.echo("interrupted", err=True)
        return INTERRUPTED
    except TlaconformError as error:
        _complain(str(error))
    except SystemExit:  # how click ends on a closed pipe, with the code of a disagreement
        pass
    except Exception as error:  # Python's own exit code would read as a disagreement too
        if os.environ.get("TLACONFORM_DEBUG"):
            raise
        fix = "" if isinstance(error, OSError) else "\n  TLACONFORM_DEBUG=1 shows where"
        _complain(f"{type(error).__name__}: {error}{fix}")
    return ERROR


def _complain(text: str) -> None:
    from tlaconform.report.console import complain

    with contextlib.suppress(OSError, TlaconformError):
        complain(f"error: {text}")
