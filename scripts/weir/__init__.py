"""weir moves bytes and talks to people; every judgement about a value is dbt SQL, in macros/."""
