"""What a command line sets going: the engine, with the cluster and the record of the run."""
