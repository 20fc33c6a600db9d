"""An invented retail chain whose faults and totals are known. Start at `generate`."""
