"""What weir keeps in a home between builds: the warehouse, the node record, runs and decisions."""
