"""Index tests → distribution of CBR."""
