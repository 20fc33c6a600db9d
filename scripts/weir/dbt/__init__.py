"""Every use of dbt's internals, and running dbt."""
