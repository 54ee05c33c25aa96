"""From a profile of CBR to a design: sections, design CBR, quantities and the next tests."""
