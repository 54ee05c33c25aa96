"""The command line, and the plugin's bundle."""
