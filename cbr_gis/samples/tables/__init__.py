"""Tables of samples as people save and type them."""
