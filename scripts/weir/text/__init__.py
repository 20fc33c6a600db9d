"""Keep any text as text, in SQL and in a terminal."""
