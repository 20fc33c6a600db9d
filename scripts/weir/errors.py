"""The one kind of error that people are shown."""


class WeirError(Exception):
    """Something the user can put right. The message says where, what was found and what to do."""
