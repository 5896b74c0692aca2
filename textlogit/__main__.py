"""Where the `textlogit` command and `python -m textlogit` start."""

from textlogit.signals import exit_on_signals


def main() -> None:
    exit_on_signals()  # Before the other imports, so that Ctrl-C during them prints no traceback.
    from textlogit.cli.main import main as run_command

    run_command()


if __name__ == "__main__":
    main()
