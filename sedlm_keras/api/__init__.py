"""One function for each command. Each imports its own dependencies, so that commands without a model start quickly."""
