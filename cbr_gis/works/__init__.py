"""What is built on the design, and what it costs: treatment, borrow, pavement, the bill and the next tests."""
