"""What a process leaves behind: its streams, its exit status and its files."""
