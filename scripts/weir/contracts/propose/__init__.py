"""Propose a contract for some files. They are read by landing's readers and judged by screening's macros."""
