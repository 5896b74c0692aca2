"""The command line. `main` parses the arguments, and each command has a module with `run(arguments)`."""
