"""Consoles for results (standard output) and for progress and messages (standard error). Text is never markup."""

from rich.console import Console

stdout_console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
