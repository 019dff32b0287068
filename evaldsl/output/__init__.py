"""Writing to the terminal and to files, for the command line and the REPL."""
