"""Where the `textlogit` command and `python -m textlogit` start."""

from textlogit.signals import start_process


def main() -> None:
    start_process()
    from textlogit.cli.main import main as run_command

    run_command()


if __name__ == "__main__":
    main()
