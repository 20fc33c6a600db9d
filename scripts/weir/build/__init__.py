"""What Python does at the start and at the end of `dbt build`."""
